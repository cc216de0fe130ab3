"""Where a thread has stopped, and what it holds there."""

from typing import Any

from devices.debugger.handles import Handles
from devices.debugger.scope import Scope
from devices.debugger.show.stacks import Stack
from devices.debugger.show.values import Renderer, tokens_in
from devices.debugger.wire.protocol import RefusedError

_FRAMES_SEARCHED_FOR_PLUMBING = 10


def stop_record(scope: Scope | None, handles: Handles, thread_name: str) -> dict[str, Any]:
    """Without a scope for a thread that has no frames."""
    record: dict[str, Any] = {
        "status": "stopped",
        "location": "native code",
        "method": "",
        "thread": thread_name,
    }
    record |= {"locals": [], "truncated": False}
    if scope:
        at, thread = scope.position, scope.frame.thread
        record |= {"location": at.place, "method": at.method} | ({"source": at.source} if at.source else {})
        renderer = Renderer(scope.names, handles, thread)
        try:
            record |= {"locals": renderer.locals(scope), "truncated": renderer.truncated}
        except RefusedError:
            # Another thread changed what was being read. The stop still counts.
            record["truncated"] = True
        if (at.source or "").endswith(".kt"):
            frames = Stack(scope.names, thread).as_json(_FRAMES_SEARCHED_FOR_PLUMBING)["frames"]
            if folded := [frame for frame in frames if frame.get("filtered")]:
                record["frame_filters"] = folded
    return record | {"token_usage_estimate": tokens_in(record)}
