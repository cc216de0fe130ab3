"""`app_process`, which starts the uiautomator2 server."""

from ..call import Call, Failure, Unsupported, command

SERVER_CLASS = "com.wetest.uia2.Main"
ABORTED = 134
ALREADY_REGISTERED = (
    "java.lang.IllegalStateException: UiAutomationService "
    "android.accessibilityservice.IAccessibilityServiceClient$Stub$Proxy@5deffd5already registered!\n"
    "\tat android.os.Parcel.createExceptionOrNull(Parcel.java:3065)\n"
    "\tat android.app.UiAutomationConnection.connect(UiAutomationConnection.java:112)"
)


@command("app_process")
def app_process(call: Call) -> int:
    if call.args[1:2] != [SERVER_CLASS]:
        raise Unsupported("Aborted", ABORTED)
    if not call.android.files.find(call.variables.get("CLASSPATH", "/missing")):
        raise Failure("Aborted", ABORTED)
    arguments = " ".join(call.args)
    options, _ = call.options("p:", "port=")
    port = call.number(options.get("p", options.get("port", "9008")))

    call.print("[server] INFO: [UiAutomator2Server] Starting Server")
    server = call.automation.start(port, arguments)
    if server is None:
        raise Failure(ALREADY_REGISTERED)
    call.stream.on_close(server.stop)
    call.warn('SLF4J: Failed to load class "org.slf4j.impl.StaticLoggerBinder".')
    call.print(f"[server] INFO: http server listening on *:{port}")
    call.stdout.flush()
    server.stopped.wait()
    return server.exit_status
