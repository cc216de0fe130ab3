"""A scripted model on loopback, which speaks the APIs of Anthropic, OpenAI and Google."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

LAST_WORDS = "The script has ended."
_MOST_CALLS = 60


class ScriptedModel(ThreadingHTTPServer):
    """`script` is a generator. It yields a tool's name and arguments, and is sent the result's text."""

    def __init__(self, script):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests, self.results = [], []
        self.has_ended, self.fault = False, None
        self._script, self._calls, self._deferred = script, 0, None

    def __enter__(self):
        threading.Thread(target=self.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def next_call(self, request, tools, results):
        """The id, the tool's name as `tools` has it, and the arguments. None ends the conversation."""
        # A client also asks, without tools, for titles and summaries.
        if not tools or self.has_ended or self.fault:
            return None
        self.requests.append(request)
        self.results = results
        try:
            name, arguments = self._deferred or self._script.send(results[-1] if self._calls else None)
            offered = [tool for tool in tools if name == tool or tool.endswith(f"_{name}")]
            # Claude Code lists a server's tools only once they have been searched for.
            must_search = not offered and "ToolSearch" in tools and self._calls < _MOST_CALLS
            if must_search and self._deferred:
                time.sleep(1)  # It is still connecting.
            self._deferred = (name, arguments) if must_search else None
            if must_search:
                offered, arguments = ["ToolSearch"], {"query": f"select:mcp__agentweb__{name}"}
            assert offered, f"{name} is not among {tools}"
        except StopIteration:
            self.has_ended = True
            return None
        except Exception as fault:
            self.fault = fault
            return None
        self._calls += 1
        return f"call_{self._calls}", min(offered, key=len), arguments


def _text(content):
    return content if isinstance(content, str) else "\n".join(part.get("text", "") for part in content)


def _anthropic(model, request):
    blocks = [block for each in request["messages"] for block in each["content"] if isinstance(block, dict)]
    results = [_text(block["content"]) for block in blocks if block["type"] == "tool_result"]
    call = model.next_call(request, [tool["name"] for tool in request.get("tools", ())], results)
    block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": LAST_WORDS}
    if call:
        block = {"type": "tool_use", "id": call[0], "name": call[1], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call[2])}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{len(model.requests)}", "type": "message", "role": "assistant", "content": []}
    return [
        {"type": "message_start", "message": message | {"model": request["model"], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {
            "type": "message_delta",
            "delta": {"stop_reason": "tool_use" if call else "end_turn"},
            "usage": usage,
        },
        {"type": "message_stop"},
    ]


def _openai(model, request):
    tools = {}
    for tool in request.get("tools", ()):
        for inner in tool.get("tools", ()):
            tools[f"{tool['name']}_{inner['name']}"] = {"namespace": tool["name"], "name": inner["name"]}
        if tool["type"] == "function":
            tools[tool["name"]] = {"name": tool["name"]}
    results = [
        _text(each["output"]) for each in request["input"] if each.get("type") == "function_call_output"
    ]
    item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": LAST_WORDS}]}
    if call := model.next_call(request, list(tools), results):
        item = {
            "type": "function_call",
            "call_id": call[0],
            "arguments": json.dumps(call[2]),
            **tools[call[1]],
        }
    return [
        {"type": "response.created", "response": {"id": "response"}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": "response"}},
    ]


def _google(model, request):
    tools = [
        each["name"] for tool in request.get("tools", ()) for each in tool.get("functionDeclarations", ())
    ]
    parts = [part for each in request["contents"] for part in each["parts"]]
    replies = [part["functionResponse"]["response"] for part in parts if "functionResponse" in part]
    call = model.next_call(request, tools, ["\n".join(map(str, reply.values())) for reply in replies])
    part = {"functionCall": {"name": call[1], "args": call[2]}} if call else {"text": LAST_WORDS}
    return [{"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}]


_APIS = {"/messages": _anthropic, "/responses": _openai, ":streamGenerateContent": _google}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        api = next((api for end, api in _APIS.items() if self.path.partition("?")[0].endswith(end)), None)
        if api is None:
            self.send_error(404)
            return
        events = api(self.server, json.loads(body))
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        for event in events:
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

    def log_message(self, *_):
        pass
