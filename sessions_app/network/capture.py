"""One run of the proxy for a session: it decides on each request, and takes part in each command."""

import itertools
import logging
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from django.db import connection

from agentweb.core.calls import Deadline, Listener
from agentweb.core.errors import CommandError
from agentweb.core.periodic import Periodic
from agentweb.core.schema import Output
from devices.fleet.calls import DeviceCall
from devices.proxy.codes import ProxyCode
from devices.proxy.process import Message as Event
from devices.proxy.process import Proxy
from devices.proxy.route import Route
from sessions_app.network import host_ports
from sessions_app.network.listing import name_requests
from sessions_app.network.patterns import Pattern, Url
from sessions_app.network.traffic import Traffic
from sessions_app.session.live import LiveSession
from sessions_app.ui.actions import Acted

logger = logging.getLogger(__name__)

SOME_APP = "An app"
_SAVE_EVERY_S = 0.25
_LOOK_UP_S, _CATCH_UP_S = 5.0, 10.0
_MOST_HOSTS = 2000


@dataclass
class Stub:
    key: str
    pattern: Pattern
    # As the addon takes it.
    answer: dict[str, Any]
    description: str
    times: int | None
    ends_with_flow: bool
    hits: int = 0

    @property
    def is_active(self) -> bool:
        return self.times is None or self.hits < self.times


class Capture(Listener[DeviceCall]):
    def __init__(self, session: LiveSession, proxy: Proxy, route: Route) -> None:
        self.session, self.route, self._proxy = session, route, proxy
        self.traffic = Traffic(session.trace_id, session.recorder.secrets.past)
        self.stubs: list[Stub] = []
        self.stub_numbers = itertools.count(1)
        # By host, the apps that refused the CA. Their later connections to it are not opened.
        self.refusals: dict[str, set[str]] = {}
        self.is_on = True
        self._has_lost_stubs = False
        # By scheme and host.
        self._read_hosts: set[tuple[str, str]] = set()
        # Hosts that have been read, but whose certificate somebody has refused.
        self._doubted: set[str] = set()
        self._newcomer, self._looked_up_at = SOME_APP, 0.0
        self._notices: list[str] = []
        self._ending = threading.Lock()
        self._saver = Periodic(self._upkeep, _SAVE_EVERY_S).start()
        threading.Thread(target=self._serve, name="proxy", daemon=True).start()

    @property
    def last_input(self) -> str:
        sender = self.session.phone.crashes.last_sender
        return sender.diagnostic_id if sender else ""

    def catch_up(self) -> bool:
        """Stores all that the proxy has seen so far. False if it did not answer."""
        has_answered = self._proxy.catch_up(_CATCH_UP_S)
        self.traffic.save()
        return has_answered

    def close(self) -> None:
        self.end()

    def end(self, fault: str = "") -> None:
        with self._ending:
            if not self.is_on:
                return
            self.is_on, self._has_lost_stubs = False, any(stub.is_active for stub in self.stubs)
            if fault:
                self._notices.append(f"The network capture has ended: {fault}.")
            self._saver.stop()
            self.route.close()
            self._proxy.close()
            self.traffic.abandon_pending(time.time())
            self.traffic.save()

    def _upkeep(self) -> None:
        self.traffic.save()
        self._end_if_cut()

    def _end_if_cut(self) -> None:
        if self.route.is_cut:
            self.end("the device was disconnected")

    # On the proxy's thread

    def _serve(self) -> None:
        try:
            for event in self._proxy.messages():
                self._handle(event)
        except Exception:
            logger.exception("The proxy of %s failed", self.session.id)
        self.end("mitmdump stopped")
        connection.close()

    def _handle(self, event: Event) -> None:
        match event["type"]:
            case "tls":
                host = event["host"]
                refusers = self.refusals.get(host, set())
                is_trusted = ("https", host) in self._read_hosts and host not in self._doubted
                app = SOME_APP if is_trusted and not refusers else self._opener(event)
                passes = bool(refusers) and (app == SOME_APP or not refusers.isdisjoint([app, SOME_APP]))
                self._proxy.send(id=event["id"], passes=passes, app=app)
            case "connect":
                self._proxy.send(id=event["id"], refusal=host_ports.refusal(event["port"]))
            case "refused":
                self._note_refusal(event)
            case "request":
                self._begin(event)
            case "sent":
                self.traffic.note_body(event)
            case "end":
                self.traffic.end(event)

    def _opener(self, event: Event) -> str:
        """The app that made this connection, which is held open meanwhile."""
        if self._looked_up_at < event["at"]:
            self._looked_up_at, newcomers = time.time(), set[str]()
            with suppress(CommandError):
                newcomers = self.route.usage(Deadline.after(_LOOK_UP_S)).newcomers
            self._newcomer = newcomers.pop() if len(newcomers) == 1 else SOME_APP
        return self._newcomer

    def _begin(self, event: Event) -> None:
        url, cause = Url.of(event["url"]), self.last_input
        if (url.scheme, url.host) not in self._read_hosts and len(self._read_hosts) < _MOST_HOSTS:
            self._read_hosts.add((url.scheme, url.host))
            if not event["app"]:
                self._opener(event)
        # An app whose request arrives trusts the CA. What looked like a refusal was a spare connection.
        self.refusals.get(url.host, set()).discard(event["app"])
        fitting = (each for each in self.stubs[::-1] if each.pattern.matches(event["method"], url))
        if stub := next((each for each in fitting if each.is_active), None):
            stub.hits += 1
        self._proxy.send(id=event["id"], **(stub.answer if stub else {}))
        self.traffic.begin(event, cause, stubbed=bool(stub))

    def _note_refusal(self, event: Event) -> None:
        host, app = event["host"], event["app"]
        if app == SOME_APP and ("https", host) in self._read_hosts:
            # Others trust the CA on this host, so keep reading it, and find out who opens its next ones.
            self._doubted.add(host)
            return
        if app in self.refusals.get(host, ()):
            return
        self.refusals.setdefault(host, set()).add(app)
        failure = {"id": "refusal", "at": event["at"], "error": f"{app} refused the CA"}
        attempt = {
            "method": "CONNECT",
            "url": f"https://{host}:{event['port']}",
            "http_version": "",
            "headers": [],
        }
        self.traffic.begin(failure | attempt, self.last_input)
        self.traffic.end(failure, is_news=False)
        # The system's own apps refuse it all day.
        if app == SOME_APP or app in self.session.packages:
            self._notices[3:] = []
            self._notices.append(
                f"{app} refused the CA for {host[:100]}, so that connection failed. "
                "Its next ones pass through unseen. See `agentweb network ca`."
            )

    # In the session's commands

    def before_handler(self, call: DeviceCall) -> None:
        # The commands that are kept out of the history read it, or archive it.
        if not call.job.command.in_history:
            self.catch_up()

    def before_input(self, call: DeviceCall) -> None:
        """An order that was meant for a stub must not reach the real server."""
        self._end_if_cut()
        has_lost_stubs, self._has_lost_stubs = self._has_lost_stubs, False
        if has_lost_stubs and not call.job.command.name.startswith("network "):
            raise CommandError(
                ProxyCode.NETWORK_OFF,
                "The session's stubs are gone, so this input was not sent.",
                "Run `agentweb network start` and stub again, or repeat the input to do without them.",
            )

    def conclude(self, call: DeviceCall, output: Output) -> None:
        if self.is_on:
            self.catch_up()
            if isinstance(output, Acted) and output.settled is not None:
                name_requests(output, self.session.trace_id, call.job.diagnostic_id, self.traffic)
        if call.job.wants_news and not call.caller.in_browser:
            while self._notices:
                output.warn(self.session.recorder.secrets.mask(self._notices.pop(0)))
