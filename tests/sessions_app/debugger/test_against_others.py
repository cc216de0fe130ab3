"""jdb on the same programs, and android-emu-agent's interface."""

import re

import pytest

from tests.sessions_app.debugger import programs
from tests.sessions_app.debugger.jdb import Jdb
from tests.support import needs
from tests.support.peer import Peer
from tests.support.scenes import SHOP

STOPPED = r"line=[\d,]+ bci=[\d,]+\s+main\[1\] $"


def as_we_see_it(app):
    """jdb shows a frame once, under its own method and at the line of whatever was inlined there."""
    frames, inlined = [], None
    for each in app.do("stack", max_frames=50)["frames"]:
        inlined = inlined or each
        if each["line"] == -1:
            inlined = None  # Kotlin's own `main` has no lines.
        elif not each.get("inlined"):
            frames.append((f"{each['class']}.{each['method']}", inlined["source"], inlined["line"]))
            inlined = None
    return frames


def as_jdb_sees_it(jdb):
    listed = re.findall(r"\[\d+\] (\S+) \((\S+):([\d,]+)\)", jdb.run("where"))
    return [(method, source, int(line.replace(",", ""))) for method, source, line in listed]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("program", "owner", "file", "mark", "paths"),
    [
        (programs.java, "shop.Shop", "Shop.java", "pay-call", ["item", "quantity", "this.cart.discount"]),
        (programs.kotlin, "basket.Basket", "Basket.kt", "sum-inline", ["net", "names.v"]),
    ],
    ids=["java", "kotlin"],
)
def test_jdb_agrees_on_stacks_lines_and_values(attach, rig, phone, program, owner, file, mark, paths):
    app = attach(program())
    app.stop_at(file, mark, "guest")
    our_values = [app.value(path) for path in paths]
    ours = [as_we_see_it(app)]
    for kind in ("into", "over"):
        app.do(f"step-{kind}")
        ours.append(as_we_see_it(app))
    app.do("detach")
    assert app.jvm.catches_up(60)

    pid = phone.android.processes.named(SHOP).pid
    port = int(rig.adb.run("-s", rig.serial, "forward", "tcp:0", f"jdwp:{pid}").stdout)
    try:
        with Jdb(port) as jdb:
            jdb.until("> $")
            jdb.run(f"stop at com.example.{owner}:{programs.line(file, mark)}", until="Set breakpoint")
            app.click("guest")
            jdb.until(STOPPED)
            their_values = [re.search(r'= "?([^"\n]*)', jdb.run(f"print {path}"))[1] for path in paths]
            theirs = [as_jdb_sees_it(jdb)]
            for command in ("step", "next"):
                jdb.run(command, until=STOPPED)
                theirs.append(as_jdb_sees_it(jdb))
    finally:
        rig.adb.run("-s", rig.serial, "forward", "--remove", f"tcp:{port}")

    assert our_values == their_values
    assert ours == theirs
    assert len({stack[0] for stack in ours}) == 3


@pytest.mark.slow
def test_the_references_own_cli_debugs_through_our_socket(app, session, server):
    with Peer(needs.peer(), server.env, server.info["socket"]) as peer:

        def debug(*words):
            return peer.json("debug", *words, "--session", session.id, "--json")

        at = str(programs.line("Shop.java", "pay-after"))
        assert (
            debug("break", "set", "com.example.shop.Shop", at, "--condition", "total > 0")["status"] == "set"
        )
        app.click("guest")
        app.next_event()
        assert debug("inspect", "total")["value"] == "850"
        assert debug("break", "hits", "--since", "5m ago")["count"] == 0
        assert debug("observe", "--no-events")["debug"]["status"] == "attached"


def test_our_cli(app, server):
    def debug(*words):
        return server.cli("debug", *words).stdout

    at = programs.line("Cart.java", "total-last")
    assert (
        debug("break", "set", f"Cart.java:{at}") == f"✓ Breakpoint 1 is set at com.example.shop.Cart:{at}\n"
    )
    app.click("guest")

    assert debug("events", "--wait", "--timeout-ms", "60000").splitlines() == [
        f"Stopped by breakpoint 1 at com.example.shop.Cart:{at} in total(), thread main",
        *("  price = 450", "  quantity = 2", "  gross = 900", "  this = Cart obj_1 {discount=50}"),
    ]
    assert (
        debug("stack", "--max-frames", "1") == f"#0 com.example.shop.Cart.total(Cart.java:{at})\n… 4 more\n"
    )
    assert debug("eval", "gross > 100", "--frame", "0") == "true\n"
    assert "Stack:" not in debug("observe", "--no-stack")
    assert debug("resume") == "✓ Resumed main\n"
