"""One page of a WebView: its frames' accessibility trees, its focused field and its console."""

import json
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from agentweb.core.calls import Deadline
from devices.adb.link import AdbLink
from devices.webview.console import ConsoleError, error_in
from devices.webview.devtools import Connection, DevToolsError, Json
from devices.webview.nodes import Frame, worth_measuring

# `DOMSnapshot` and `DOM.getDocument` would be quicker, but their answers hold passwords in clear.
_MEASURE = Path(__file__).with_name("measure.js").read_text(encoding="utf-8")
_SELECT_ALL = """function () {
  if (!this.matches(":focus")) return false;
  if (this.select) this.select(); else getSelection().selectAllChildren(this);
  return true;
}"""
MOST_NODES = 10_000
_DEEPEST_FRAME = 5
_DELETE_KEY = {"key": "Delete", "code": "Delete", "windowsVirtualKeyCode": 46}


class TooLargeError(DevToolsError):
    pass


@dataclass
class _World:
    """Where our script runs in one document, with its handles on the nodes, by their numbers."""

    loader: str
    context: int
    handles: dict[int, str] = field(default_factory=dict)


class Page:
    def __init__(
        self,
        link: AdbLink,
        socket_name: str,
        page_id: str,
        on_error: Callable[[ConsoleError], None],
        deadline: Deadline,
    ) -> None:
        self._on_error = on_error
        # For each session of a frame in another process: the session of its parent, and its frame's id.
        self._remote: dict[str, tuple[str, str]] = {}
        self._prepared: set[str] = set()
        self._worlds: dict[str, _World] = {}
        # The session and the handle of what had the focus when the page was last read.
        self.focus: tuple[str, str] | None = None
        self.connection = Connection(link, socket_name, page_id, self._on_event, deadline)

    def read(self, deadline: Deadline) -> Frame:
        earlier, self._worlds = self._worlds, {}
        focused: list[tuple[str, str]] = []

        def read_frame(session: str, tree: Json | None, depth: int) -> Frame:
            tree = tree or self._frame_tree(session, deadline)
            frame_id = tree["frame"]["id"]
            world = self._world(session, tree["frame"], earlier.get(frame_id), deadline)
            frame = self._measure(session, frame_id, world, deadline)
            self._worlds[frame_id] = world
            focused.extend((session, world.handles[n]) for n, it in frame.facts.items() if it.get("focused"))
            inner = {child["frame"]["id"]: (session, child) for child in tree.get("childFrames", ())}
            inner |= {id_: (own, None) for own, (at, id_) in self._remote.copy().items() if at == session}
            asked = ({"frameId": each} for each in inner)
            owners = self.connection.call_each(session, "DOM.getFrameOwner", asked, deadline)
            for owner, child in zip(owners, inner.values(), strict=True):
                number = owner.get("backendNodeId", 0)
                if frame.facts.get(number, {}).get("shown") and depth < _DEEPEST_FRAME:
                    # One that cannot be read stays a part of the screen that exposes nothing.
                    with suppress(DevToolsError):
                        frame.inner[number] = read_frame(*child, depth + 1)
            return frame

        page = read_frame("", None, 0)
        self.focus = focused[-1] if focused else None
        return page

    def set_text(self, text: str, sending: AbstractContextManager[None], deadline: Deadline) -> bool:
        """As a keyboard commits it over a selection. False if the field no longer has the focus."""
        assert self.focus
        session, handle = self.focus
        call = self.connection.call
        try:
            selected = call(
                session, "Runtime.callFunctionOn", deadline, objectId=handle, functionDeclaration=_SELECT_ALL
            )
        except (DevToolsError, TimeoutError):
            return False
        if not selected["result"].get("value"):
            return False
        with sending:
            if text:
                call("", "Input.insertText", deadline, text=text)
            for kind in () if text else ("rawKeyDown", "keyUp"):
                call("", "Input.dispatchKeyEvent", deadline, type=kind, **_DELETE_KEY)
        return True

    def _frame_tree(self, session: str, deadline: Deadline) -> Json:
        call = self.connection.call
        if session not in self._prepared:
            call(session, "Runtime.enable", deadline)
            call(session, "Log.enable", deadline)
            options = {"autoAttach": True, "waitForDebuggerOnStart": False, "flatten": True}
            call(session, "Target.setAutoAttach", deadline, **options)
            self._prepared.add(session)
        tree: Json = call(session, "Page.getFrameTree", deadline)["frameTree"]
        return tree

    def _world(self, session: str, frame: Json, known: _World | None, deadline: Deadline) -> _World:
        call = self.connection.call
        if known is None or known.loader != frame["loaderId"]:
            made = call(
                session, "Page.createIsolatedWorld", deadline, frameId=frame["id"], worldName="agentweb"
            )
            return _World(frame["loaderId"], made["executionContextId"])
        # A handle keeps its node in the page's memory.
        if len(known.handles) > MOST_NODES:
            call(session, "Runtime.releaseObjectGroup", deadline, objectGroup=frame["id"])
            known.handles.clear()
        return known

    def _measure(self, session: str, frame_id: str, world: _World, deadline: Deadline) -> Frame:
        connection = self.connection
        listed = connection.call(session, "Accessibility.getFullAXTree", deadline, frameId=frame_id)["nodes"]
        tree = {node["nodeId"]: node for node in listed}
        numbers = worth_measuring(tree)
        if len(numbers) > MOST_NODES:
            raise TooLargeError
        new = [number for number in numbers if number not in world.handles]
        where = {"executionContextId": world.context, "objectGroup": frame_id}
        found = connection.call_each(
            session, "DOM.resolveNode", ({"backendNodeId": number, **where} for number in new), deadline
        )
        for number, answer in zip(new, found, strict=True):
            if handle := answer.get("object", {}).get("objectId"):
                world.handles[number] = handle
        numbers = [number for number in numbers if number in world.handles]
        answer = connection.call(
            session,
            "Runtime.callFunctionOn",
            deadline,
            functionDeclaration=_MEASURE,
            executionContextId=world.context,
            arguments=[{"objectId": world.handles[number]} for number in numbers],
        )
        if "exceptionDetails" in answer:
            raise DevToolsError(answer["result"].get("description", ""))
        return Frame.of(tree, numbers, json.loads(answer["result"]["value"]))

    def _on_event(self, event: Json) -> None:
        method, params = event["method"], event.get("params", {})
        if method == "Target.attachedToTarget" and params["targetInfo"]["type"] == "iframe":
            self._remote[params["sessionId"]] = event.get("sessionId", ""), params["targetInfo"]["targetId"]
        elif method == "Target.detachedFromTarget":
            self._remote.pop(params["sessionId"], None)
            self._prepared.discard(params["sessionId"])
        elif error := error_in(method, params):
            self._on_error(error)
