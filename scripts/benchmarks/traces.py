"""Measures recording, the viewer and the inbox on the virtual phone."""

import statistics
import subprocess
import sys

from benchmarks.shared import print_machine, running_browser, running_rig, wall_ms
from devices.virtual import VirtualPhone
from tests.support.scenes import SHOP, button, label, screen
from tests.support.server import Server, Session

ROUNDS = 300
TRACE_STEPS = 2000
STORED_STEPS, STORED_FAILURES = 100_000, 10_000

# The same server with nothing written for a step. The product has no such switch.
WITHOUT_RECORDING = """#!{python}
import os, sys, django
os.environ["DJANGO_SETTINGS_MODULE"] = "agentweb.settings"
setup = django.setup
def setup_and_stop_recording():
    setup()
    from sessions_app.session.calls import SessionCall
    SessionCall._record = lambda *_: None
django.setup = setup_and_stop_recording
from agentweb.cli.main import main
sys.exit(main())
"""
FILL = """
import django; django.setup()
from datetime import timedelta
from django.contrib.auth.models import User
from django.db import connection, transaction
from django.test import RequestFactory
from django.test.utils import CaptureQueriesContext
from django.utils import timezone
from traces.models import Bundle, Comment, Failure, Step, Trace
from traces.pages.lists import inbox
def queries():
    with CaptureQueriesContext(connection) as made:
        inbox(RequestFactory().get("/failures/"))
    return len(made)
def fill(first, last):
    owner, now, each = User.objects.get(), timezone.now(), {steps} // {failures}
    with transaction.atomic():
        for n in range(first, last):
            trace = Trace.objects.create(kind="imported", label=f"flow {{n % 40}}", stopped_at=now)
            steps = [Step(trace=trace, number=at + 1, command="action tap") for at in range(each)]
            Step.objects.bulk_create(steps)
            failure = Failure.objects.create(
                signature=str(n), kind="check", app=f"com.example.app{{n % 20}}",
                title=f'expect text "Order {{n}}"',
                count=1, last_seen=now - timedelta(minutes=n), status=Failure.Status.values[n % 6],
                assignee=owner if n % 3 else None)
            Bundle.objects.create(kind="check", trace=trace, step=steps[-1], failure=failure)
            if n % 5 == 0:
                Comment.objects.create(step=steps[-1], trace=trace, failure=failure, author=owner,
                                       text="slow backend")
fill(0, 10); few = queries(); fill(10, {failures})
print(f"{{few}} queries with 10 failures, {{queries()}} with {failures}")
"""


def without_recording(server: Server) -> None:
    program = server.home.with_name("agentweb")
    program.write_text(WITHOUT_RECORDING.format(python=sys.executable))
    program.chmod(0o700)
    server.program = str(program)


def recording(rigs: list[tuple[VirtualPhone, Session]]) -> None:
    rows = [button(f"Row {n}", (40, 400 + 30 * n, 1040, 430 + 30 * n)) for n in range(60)]
    for name, fields in (("ui snapshot", {}), ("action tap", {"ref": 'text:"Row 3"', "timeout_ms": 0})):
        for is_new in (False, True):
            samples: list[list[float]] = [[], []]
            for turn in range(ROUNDS):
                for which in (turn % 2, 1 - turn % 2):
                    phone, session = rigs[which]
                    if is_new or not turn:
                        phone.show(screen(label(f"{name} {turn}"), *rows))
                    samples[which].append(wall_ms(lambda: session.do(name, **fields)))  # noqa: B023
            recorded, bare = map(statistics.median, samples)
            which_screen = "a new screen each time" if is_new else "the same screen"
            print(
                f"{name}, {which_screen}: {recorded - bare:+.2f} ms ({recorded:.1f} against {bare:.1f})",
                flush=True,
            )


def viewer(phone: VirtualPhone, session: Session) -> None:
    phone.reset()
    phone.launch(SHOP, ".CatalogActivity")
    session.do("trace start", label="long")
    for _ in range(TRACE_STEPS - 1):
        session.do("expect exists", ref="id:products")
    session("expect text", text="Unicorn", timeout_ms=1)
    url = session.do("trace stop")["url"]
    frames = len(list(session.server.home.rglob("*.jpg")))
    samples = []
    with running_browser() as browser:
        for _ in range(7):
            page = browser.new_page(viewport={"width": 1280, "height": 800})
            page.request.get(f"{session.server.url}/?token={session.server.token}", max_redirects=0)
            page.goto(url, wait_until="commit")
            shown = "document.querySelector('main:has(#steps [aria-selected=true]) #sides image')"
            samples.append(page.wait_for_function(f"() => {shown} && performance.now()").json_value())
            page.close()
    print(f"{TRACE_STEPS} steps open in {statistics.median(samples):.0f} ms, with an empty cache")
    print(f"{TRACE_STEPS} frames of one screen are {frames} file")


def inbox(server: Server) -> None:
    filling = FILL.format(steps=STORED_STEPS, failures=STORED_FAILURES)
    environment = server.env | {"DJANGO_SETTINGS_MODULE": "agentweb.settings"}
    subprocess.run([sys.executable, "-c", filling], env=environment, check=True)
    for query in ("", "?status=all&page=150", "?search=slow+order", "?app=com.example.app3&assignee=owner"):
        assert server.request("GET", f"/failures/{query}").text.count('<tr id="f-') == 50
        samples = [wall_ms(lambda: server.request("GET", f"/failures/{query}")) for _ in range(15)]  # noqa: B023
        print(f"/failures/{query}: {statistics.median(samples):.0f} ms", flush=True)


def main() -> None:
    print_machine()
    with running_rig() as rig:
        session = rig.server.open_session(rig.serial)
        with running_rig(without_recording) as bare:
            recording([(rig.phone, session), (bare.phone, bare.server.open_session(bare.serial))])
        viewer(rig.phone, session)
        inbox(rig.server)
