from agentweb.core.errors import ErrorCode


class ProxyCode(ErrorCode):
    PROXY_FAILED = 502, "mitmdump could not be installed or started, or the device cannot be led to it.", True
    NETWORK_OFF = 409, "The session is not capturing requests, or its capture has ended.", True
    TRAFFIC_UNSEEN = 200, "The request was not seen, but the app may have sent it past the proxy.", True
