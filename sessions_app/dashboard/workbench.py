"""The websocket behind a device's page and a session's page."""

from typing import Annotated, Any, Literal

from pydantic import Field, TypeAdapter

from agentweb.core import dispatch, signals
from agentweb.core.caches import MB, Cache
from agentweb.core.database import in_thread
from agentweb.core.errors import Code, CommandError
from agentweb.core.paced_socket import Ack, PacedConsumer
from agentweb.core.permissions import caller_of
from agentweb.core.schema import Input
from devices.fleet import leases
from devices.fleet.phone import DEVICES_GROUP
from devices.models import Device
from devices.screen import BYTES_PER_CHARACTER, Listing, relocate
from sessions_app.dashboard import history
from sessions_app.dashboard.log_feed import MAX_LINES
from sessions_app.dashboard.questions import Question, Subject
from sessions_app.dashboard.status import followed_session, latest_history, status_json
from sessions_app.dashboard.tasks import watch
from sessions_app.dashboard.trees import Tree, tree_of
from sessions_app.models import Session
from sessions_app.session.lifecycle import SESSIONS_GROUP
from sessions_app.session.snapshot_replies import generations_group
from traces.network import stored
from traces.network.pages import latest_as_html
from traces.recording.recorder import group_of

_RENEW_EVERY_S = 2.0
# A question may be about a tree that has just been replaced.
_TREES_KEPT = 4


class Watch(Input):
    type: Literal["watch"]
    topics: list[Literal["tree", "log"]]
    requests: bool = False


class Signal(Input):
    """`hurry` says that the picture has changed, so the tree probably has too."""

    type: Literal["hurry", "take_over", "hand_back"]


class Ask(Input):
    type: Literal["ask"]
    id: int
    tree: str
    question: Question


class Follow(Input):
    """Asks where a node of an earlier tree is in a later one."""

    type: Literal["follow"]
    id: int
    tree: str
    earlier_tree: str
    node: Annotated[int, Field(ge=0)]


class WorkbenchConsumer(PacedConsumer):
    messages = TypeAdapter(Annotated[Ack | Watch | Signal | Ask | Follow, Field(discriminator="type")])
    rereads = ("status", "missed", "requests")

    def __init__(self) -> None:
        super().__init__()
        self._topics: list[str] = []
        self._shows_requests = False
        self._has_taken_over = False
        self._status: dict[str, Any] = {}
        self._session: Session | None = None
        self._last_step = 0
        self._given: Listing | None = None
        self._tree_news: dict[str, Any] = {}
        self._tree: Tree | None = None
        self._recent_trees: Cache[str, Tree] = Cache(8 * MB, _TREES_KEPT)
        self._log_news: dict[str, Any] = {}

    async def connect(self) -> None:
        self._caller = caller_of(self.scope)
        named = self.scope["url_route"]["kwargs"]
        self._pinned: str | None = named.get("session_id")
        wanted = {"sessions": self._pinned} if self._pinned else {"pk": named["device_id"]}
        device = await in_thread(Device.objects.select_related("worker").filter(**wanted).first)
        if device is None:
            await self.close()
            return
        self._device = device
        self._after_history = await in_thread(latest_history, device.pk)
        await self.belong_to(DEVICES_GROUP, SESSIONS_GROUP)
        await super().connect()
        self.repeat(self._renew, pause_s=_RENEW_EVERY_S)
        self.mark("status")

    async def leave(self) -> None:
        # If these fail, the takeover and the feeds lapse by themselves. The groups would not.
        try:
            await self._hand_back(self.channel_name)
            await self._ask_worker([])
        finally:
            await super().leave()

    # From the page

    async def handle(self, message: Watch | Signal | Ask | Follow) -> None:
        match message:
            case Watch():
                self._topics = list(set(message.topics))
                self._shows_requests = message.requests
                if message.requests:
                    self.mark("requests")
                await self._ask_worker(self._topics)
            case Signal(type="hurry"):
                await self._ask_worker(self._topics, hurry=True)
            case Signal(type="take_over"):
                await in_thread(leases.take_control, self._device.pk, self._caller, self.channel_name)
                self._has_taken_over = True
                self._note("take over")
            case Signal(type="hand_back"):
                self._has_taken_over = False
                await self._hand_back(None)
            case Ask() | Follow():
                try:
                    answer = await in_thread(self._answer, message)
                except CommandError as refusal:
                    answer = {"error": refusal.as_json()}
                await self.send_message("answer", id=message.id, answer=answer)

    async def heard_from_page(self) -> None:
        if self._has_taken_over:
            await in_thread(leases.renew_control, self.channel_name)

    async def _hand_back(self, page: str | None) -> None:
        """With `page`, only if it was taken there."""
        controller = await in_thread(leases.controller_of, self._device.pk)
        await in_thread(leases.hand_back, self._device.pk, self._caller, page)
        is_own = controller and self._caller.in_browser and controller.user_id == self._caller.user_id
        if controller and is_own and page in (None, controller.page):
            self._note("hand back")

    def _note(self, action: str) -> None:
        signals.note_act(self._caller, action, serial=self._device.serial, worker=self._device.worker.name)

    def _answer(self, message: Ask | Follow) -> dict[str, Any]:
        tree = self._kept_tree(message.tree)
        if isinstance(message, Ask):
            return self._subject(tree).answer(message.question)
        earlier = self._kept_tree(message.earlier_tree)
        found = relocate(earlier.screen, earlier.node(message.node), tree.screen)
        return {"node": tree.id_of[found] if found else None}

    def _kept_tree(self, key: str) -> Tree:
        latest = self._tree
        if tree := latest if latest and latest.key == key else self._recent_trees.get(key):
            return tree
        raise CommandError(Code.STALE_REF, "The screen has changed since.", "Choose the element again.")

    def _subject(self, tree: Tree) -> Subject:
        session = self._session
        if session and not session.closed_at:
            return Subject(tree, self._given, session.id)
        return Subject(tree, device=self._device.address)

    # To and from the worker

    async def _ask_worker(self, topics: list[str], *, hurry: bool = False) -> None:
        device = self._device
        await dispatch.publish(device.worker.name, watch, device.serial, self.channel_name, topics, hurry)

    async def _renew(self) -> None:
        if self._topics and not self.is_stalled:
            await self._ask_worker(self._topics)
        is_open = self._session and not self._session.closed_at
        if is_open or self._status.get("hold") or self._status.get("control"):
            # Nothing announces a lease or a takeover that lapses, or a lease that is renewed.
            self.mark("status")

    async def devices_changed(self, event: dict[str, Any]) -> None:
        self.mark("status")

    sessions_changed = devices_changed

    async def step_recorded(self, event: dict[str, Any]) -> None:
        self.mark("steps")

    async def step_crashed(self, event: dict[str, Any]) -> None:
        self.mark("crashed")

    async def requests_recorded(self, event: dict[str, Any]) -> None:
        if self._shows_requests:
            self.mark("requests")

    async def generation_kept(self, event: dict[str, Any]) -> None:
        self.mark("generations")

    async def tree_read(self, event: dict[str, Any]) -> None:
        self._tree_news = event
        self.mark("tree")

    async def log_read(self, event: dict[str, Any]) -> None:
        unsent = self._log_news
        if "lines" in unsent and "lines" in event and not event["afresh"]:
            lines = unsent["lines"] + event["lines"]
            skipped = unsent["skipped"] + event["skipped"] + max(0, len(lines) - MAX_LINES)
            event = {**unsent, "lines": lines[-MAX_LINES:], "skipped": skipped}
        self._log_news = event
        self.mark("log")

    # To the page

    async def gather(self, stale: set[str]) -> dict[str, Any]:
        update: dict[str, Any] = {}
        if "status" in stale and await self._refresh_status(update):
            stale |= {"steps", "generations", "requests"}
        if "missed" in stale and await in_thread(self._has_missed_a_step):
            stale |= {"steps", "generations"}
        if "log" in stale and self._log_news:
            update["log"], self._log_news = self._log_news, {}
        return update | await in_thread(self._read, stale)

    async def _refresh_status(self, update: dict[str, Any]) -> bool:
        """Whether the session is another one, or has closed."""
        known = self._status.get("session")
        session = await in_thread(
            followed_session, self._device.pk, self._pinned, self._after_history, self._session
        )
        if session and session != self._session:
            self._last_step = 0
            await self.belong_to(
                DEVICES_GROUP,
                SESSIONS_GROUP,
                group_of(session.trace_id),
                stored.group_of(session.trace_id),
                generations_group(session.id),
            )
        self._session = session
        status = await in_thread(status_json, self._device.pk, session, self._caller, self.channel_name)
        if status != self._status:
            update["status"] = self._status = status
        return bool(status["session"] != known)

    def _has_missed_a_step(self) -> bool:
        return bool(self._session and history.latest_steps(self._session, after=self._last_step)["steps"])

    def _read(self, stale: set[str]) -> dict[str, Any]:
        update: dict[str, Any] = {}
        if self._session and ("crashed" in stale or ("steps" in stale and not self._last_step)):
            update["crashed"] = history.crashed_steps(self._session)
        if self._session and "steps" in stale:
            update["timeline"] = history.latest_steps(self._session, after=self._last_step)
            self._last_step = max(
                (step["id"] for step in update["timeline"]["steps"]), default=self._last_step
            )
        if self._session and "generations" in stale:
            update["generations"] = history.latest_generations(self._session)
            self._given = history.listing_held_by(self._session)
        if "requests" in stale and self._shows_requests:
            update["requests"] = latest_as_html(self._session.trace_id if self._session else None)
        if "tree" in stale:
            update |= self._read_tree(self._tree_news)
        if self._tree and stale & {"tree", "generations"}:
            update["refs"] = self._subject(self._tree).refs()
        return update

    def _read_tree(self, news: dict[str, Any]) -> dict[str, Any]:
        if "fault" in news:
            return {"tree_fault": news["fault"]}
        try:
            tree = self._tree = tree_of(news["dump"], news["window_text"])
        except CommandError as fault:
            return {"tree_fault": fault.as_json()}
        self._recent_trees.put(tree.key, tree, BYTES_PER_CHARACTER * len(news["dump"]))
        return {"tree": tree.as_json()}
