import contextlib
import io
import re
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentweb.core.errors import CommandError
from devices.debugger.source.mapping import Mapping
from devices.debugger.source.retrace import retrace
from tests.sessions_app.debugger.programs import MAPPING
from tests.support import needs
from tests.support.server import eventually

PAY = "com.example.pay"
TEXT = MAPPING.read_text()


def mapping_of(content):
    return Mapping(io.BytesIO(content.encode() if isinstance(content, str) else content))


def captured(name):
    return (needs.captures() / "shell" / "r8-mapping" / name).read_text()


def places(frames):
    return [f"{each['class']}.{each['method']}:{each['line']}" for each in frames]


def test_breakpoints_frames_and_fields_go_by_their_original_names(app):
    # It is set first, and means nothing until the mapping comes.
    assert app.do("break set", class_pattern="Tax.kt:13")["status"] == "pending"
    loaded = app.do("mapping load", path=str(MAPPING))
    assert (loaded["class_count"], loaded["member_count"]) == (4, 12)
    app.do("break set", class_pattern=f"{PAY}.Shipping", line=51, condition='this.tariff == "standard"')
    app.click("obfuscated")

    # Tax was inlined, and its class removed.
    assert app.next_event()["location"] == f"{PAY}.Tax:13"
    frames = app.do("stack")["frames"]
    assert places(frames[:2]) == [f"{PAY}.Tax.apply:13", f"{PAY}.Checkout.charge:31"]
    assert [(each.get("inlined"), each["source"]) for each in frames[:2]] == [
        (True, "Tax.kt"),
        (None, "Checkout.kt"),
    ]
    this = app.value("this", frame=1)
    assert (this["class"], this["fields"]["percent"]) == (f"{PAY}.Checkout", "20")
    assert app.value("this.shipping.tariff") == app.value("this.c.a") == "standard"
    assert app.do("step-out")["location"] == f"{PAY}.Checkout:32"
    app.do("resume")
    assert app.next_event()["location"] == f"{PAY}.Shipping:51"
    assert app("break set", class_pattern=f"{PAY}.Shipping", line=40).code == "ERR_BREAKPOINT_INVALID_LINE"
    assert app.do("break set", class_pattern="o.a", line=13)["location"] == f"{PAY}.Checkout:33"

    app.do("mapping clear")

    assert places(app.do("stack")["frames"][:2]) == ["o.b.a:22", "o.a.a:12"]
    assert [each["status"] for each in app.do("break list")["breakpoints"]] == ["pending", "pending", "set"]


@pytest.mark.slow
def test_a_step_goes_over_or_into_what_r8_inlined(app):
    app.do("mapping load", path=str(MAPPING))
    app.do("break set", class_pattern="Checkout.kt:30")
    app.click("obfuscated")
    app.next_event()

    assert app.do("step-over")["location"] == f"{PAY}.Checkout:31"
    assert places(app.do("stack")["frames"][:1]) == [f"{PAY}.Checkout.charge:31"]
    assert app.do("step-over")["location"] == f"{PAY}.Checkout:32"

    app.do("resume")
    app.do("break remove", breakpoint_id=1)
    assert app.do("break set", class_pattern="Checkout.kt:31")["status"] == "set"
    app.click("obfuscated")
    assert app.next_event()["location"] == f"{PAY}.Checkout:31"
    assert [app.do("step-into")["location"] for _ in range(2)] == [f"{PAY}.Tax:12", f"{PAY}.Tax:13"]


def test_a_crash_is_restored_in_replies_and_bundles(app, session, server):
    app.do("mapping load", path=str(MAPPING))
    app.do("break-exception set", class_pattern=f"{PAY}.EmptyOrder")
    app.click("obfuscated empty")
    hit = app.next_event("exception_hit")
    assert (hit["exception_class"], hit["throw_location"]) == (f"{PAY}.EmptyOrder", f"{PAY}.Checks:5")

    crashes = app.do("detach").json.get("crashes")
    [crash] = crashes or eventually(lambda: session.do("app current").json.get("crashes"))

    assert crash["summary"] == f"{PAY}.EmptyOrder"
    restored = [f"{PAY}.Checks.require(Checks.java:5)", f"{PAY}.Shipping.cost(Shipping.kt:50)"]
    assert [line.removeprefix("at ") for line in crash["stack"][:2]] == restored
    bundle = server.call("artifact get", file=session.do("artifact bundle")["file"]).body
    with zipfile.ZipFile(io.BytesIO(bundle)) as archive:
        assert any(restored[1].encode() in archive.read(name) for name in archive.namelist())


def test_the_cli_loads_a_mapping_from_its_own_folder_and_a_bad_one_changes_nothing(session, server, tmp_path):
    (tmp_path / "map.txt").write_bytes(TEXT.replace("\n", "\r\n").encode("utf-16"))
    (tmp_path / "seeds.txt").write_text("com.example.Main\n")

    assert server.cli("debug", "mapping", "load", "map.txt", cwd=tmp_path).stdout.startswith(
        "✓ Loaded 4 classes"
    )
    refused = server.cli("debug", "mapping", "load", "seeds.txt", cwd=tmp_path)

    assert refused.returncode == 1
    assert 'line 1 is neither a class nor a member: "com.example.Main"' in refused.stdout
    assert server.cli("debug", "status").stdout == "Not attached\nMapping: map.txt\n"


def test_real_mappings_of_r8_2_and_8():
    old, new = captured("r8-2-inlines.txt"), captured("r8-8-source-file-json.txt")
    activity = "androidx.activity.ComponentActivity"
    assert retrace(mapping_of(old), [f"\tat {activity}.d(SourceFile:2)", f"\tat {activity}.<init>(:8)"]) == [
        "\tat androidx.savedstate.SavedStateRegistryController.getSavedStateRegistry"
        "(SavedStateRegistryController.java:46)",
        f"\tat {activity}.getSavedStateRegistry(ComponentActivity.java:303)",
        f"\tat {activity}.<init>(ComponentActivity.java:94)",
    ]
    inlined = "androidx.savedstate.SavedStateRegistryController"
    assert activity in mapping_of(old).classes_holding(46, inlined.__eq__, inlined)
    assert activity not in mapping_of(old).classes_holding(4600, inlined.__eq__, inlined)
    logged = [
        "at a.a.a(SourceFile:9)",
        "at a.c.onClick(SourceFile:1)",
        "at android.view.View.run(View.java:7)",
    ]
    assert retrace(mapping_of(new), logged) == [
        "at io.wzieba.r8fullmoderenamessources.Foobar.foo(Foobar.kt:10)",
        logged[2],
    ]
    for text in (old, new):
        mapping = mapping_of(text)
        assert mapping.class_count == len(re.findall(r"^\S+ -> \S+:$", text, re.MULTILINE))
        assert mapping.member_count == len(re.findall(r"^ +[^ #]", text, re.MULTILINE))


def test_outlines_unentered_frames_and_methods_that_cannot_be_told_apart():
    mapping = mapping_of("""
shop.Outlined -> a:
    1:2:int shared():0:1 -> a
    # {"id":"com.android.tools.r8.outline"}
shop.Cart -> b:
    3:3:void add():71:71 -> a
    9:9:void add():0:0 -> a
    # {"id":"com.android.tools.r8.outlineCallsite","positions":{"2":3},"outline":"La;a()I"}
    1:1:int shop.Line.cents():8:8 -> b
    1:1:int total():90 -> b
    # {id:'com.android.tools.r8.rewriteFrame',conditions:['throws(LNpe;)'],actions:['removeInnerFrames(1)']}
    void open(int) -> c
    void close() -> c
""")
    assert retrace(mapping, ["at a.a(:2)", "at b.a(:9)"]) == ["at shop.Cart.add(Cart.java:71)"]
    assert retrace(mapping, ["Npe: b", "at b.b(:1)"]) == ["Npe: b", "at shop.Cart.total(Cart.java:90)"]
    assert len(retrace(mapping, ["Caused by: x.Other", "at b.b(:1)"])) == 3
    assert retrace(mapping, ["at b.c(Unknown Source)"]) == ["at shop.Cart.open|close(Cart.java)"]
    [by_parameters] = mapping.members("b").spans_at("c", 5, [])
    assert by_parameters.originals(5) == [("shop.Cart", "close", 5)]


@pytest.mark.parametrize(
    "saved",
    [
        TEXT.encode("utf-8-sig"),
        TEXT.encode("utf-16-be"),
        TEXT.replace("\n", "\r").encode(),
        TEXT.rstrip().encode(),
    ],
    ids=["BOM", "UTF-16", "CR", "no last line end"],
)
def test_a_mapping_is_read_however_it_was_saved(saved):
    assert retrace(mapping_of(saved), ["at o.b.a(:22)"]) == [f"at {PAY}.Shipping.cost(Shipping.kt:51)"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "maps no class"),
        (b"PK\3\4", "archive"),
        (b"\xff\xd8\xff\xe0", "neither UTF-8"),
        (TEXT[: TEXT.index("-> o.b") + 4], "line 12 "),
        (TEXT[TEXT.index("    int percent") :], "start is missing"),
        (TEXT + "other.Class -> o.a:\n", "two classes"),
    ],
    ids=["empty", "zip", "picture", "cut", "headless", "joined"],
)
def test_another_file_is_refused_with_the_cause(content, cause):
    with pytest.raises(CommandError, match=cause):
        mapping_of(content)


def test_a_mapping_of_many_pieces_keeps_every_class():
    block = "p.C{0} -> a{0}:\n    1:1:void p.Util.go():7:7 -> a\n    1:1:void run():{0} -> a\n"
    mapping = mapping_of("".join(map(block.format, range(1, 9001))))
    assert (mapping.class_count, mapping.member_count) == (9000, 18000)
    assert len(mapping.classes_holding(7, "p.Util".__eq__, "p.Util")) == 9000
    assert retrace(mapping, ["at a9000.a(:1)"])[1] == "at p.C9000.run(C9000.java:9000)"


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(TEXT.splitlines()) | st.text("a1:()-> #", max_size=12)), st.integers(0, 25))
def test_a_scrambled_mapping_is_used_or_refused_cleanly(lines, line):
    with contextlib.suppress(CommandError):
        restored = retrace(mapping_of("\n".join(lines)), [f"at o.a.a(:{line})", "at x.Y.z(Y.kt:1)"])
        assert restored[-1] == "at x.Y.z(Y.kt:1)"
