from dataclasses import dataclass
from urllib.parse import urlencode

import pytest

from devices.virtual.jvm import Jvms
from tests.sessions_app.debugger import programs
from tests.support.scenes import SHOP
from tests.support.server import SPECS, Session, eventually


@dataclass
class App:
    """The shop with a JVM behind it, and a session on its phone."""

    session: Session
    jvms: Jvms

    def __call__(self, command, *, as_text=False, **fields):
        spec = SPECS[f"debug {command}"]
        if spec["method"] == "POST":
            return self.session(f"debug {command}", as_text=as_text, **fields)
        query = urlencode({"session_id": self.session.id, **fields})
        headers = {"Accept": "text/plain"} if as_text else {}
        return self.session.server.request("GET", f"/api/v1{spec['route']}?{query}", headers=headers)

    def do(self, command, **fields):
        answer = self(command, **fields)
        assert answer.exit_code == 0, answer.text
        return answer

    def text(self, command, **fields):
        return self(command, as_text=True, **fields).text

    @property
    def jvm(self):
        return self.jvms[SHOP]

    def click(self, scene):
        self.jvm.post(f"click {scene}")

    def await_printed(self, text, times=1):
        jvm = self.jvm
        eventually(lambda: sum(line.startswith(text) for line in list(jvm.printed)) >= times)

    def break_at(self, file, mark, **options):
        return self.do("break set", class_pattern=f"{file}:{programs.line(file, mark)}", **options)

    def events_until(self, kind, times=1):
        seen = []
        while sum(event["type"] == kind for event in seen) < times:
            seen += self.do("events", wait=True, timeout_ms=30_000)["events"]
        return seen

    def next_event(self, kind="breakpoint_hit"):
        return next(event for event in self.events_until(kind) if event["type"] == kind)

    def stop_at(self, file, mark, scene):
        self.break_at(file, mark)
        self.click(scene)
        return self.next_event()

    def value(self, path, **options):
        return self.do("inspect", variable_path=path, **options)["value"]

    def result(self, expression, **options):
        return self.do("eval", expression=expression, **options)["result"]


@pytest.fixture
def install(request, phone, session):
    """`install(program)` puts a program behind the shop, and leaves it to the test to start."""

    def put_behind(program, **other_processes):
        jvms = Jvms(phone.android, {SHOP: program, **other_processes})
        request.addfinalizer(lambda: (session("debug detach"), jvms.__exit__()))
        return App(session, jvms)

    return put_behind


@pytest.fixture
def attach(install, phone):
    def launch_and_attach(program):
        app = install(program)
        phone.launch(SHOP)
        app.click("nothing")
        assert app.jvm.catches_up(60)
        app.do("attach", package=SHOP)
        return app

    return launch_and_attach


@pytest.fixture
def app(attach):
    return attach(programs.java())


@pytest.fixture
def kotlin_app(attach):
    return attach(programs.kotlin())
