import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentweb.core.errors import CommandError
from devices.debugger.expressions import (
    Literal,
    Operation,
    Path,
    parse_condition,
    parse_expression,
    parse_message,
)
from devices.debugger.journal import KEPT, Journal
from devices.debugger.source.smap import Smap

quick = settings(max_examples=300, derandomize=True, deadline=None, database=None)
PIECES = [
    *"()[].!<>=&|\"'\\{} -",
    "a",
    "$b",
    "12",
    "0.5",
    "null",
    "==",
    "&&",
    "||",
    "toString",
    "size",
    "é",
    "“",
]


def test_or_is_looser_than_and_which_is_looser_than_not_and_a_comparison():
    a, b, c = map(Path, "abc")
    negated = Operation("!", (Operation("<=", (c, Literal(-1.5))),))
    assert parse_condition("a || b && !c <= -1.5") == Operation("||", (a, Operation("&&", (b, negated))))
    assert parse_condition(r'a.b[c]["x\"\n"]') == Path("a", ("b", c, Literal('x"\n')))
    assert parse_expression("a.b.toString()") == Path("a", ("b",), to_string=True)
    assert parse_message("{{{a}}} {") == ["", "{", "", a, "", "}", " {"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a = 1", "write =="),
        ("a == “x”", "curly quote"),
        ('a == "x', "not closed"),
        ("a < b < c", "was not expected"),
        ("(a", r"\) is missing"),
        ("a.isEmpty()", "methods cannot be called"),
        ("a.toString()", "methods cannot be called"),
        ("(" * 500 + "a", "nested too deeply"),
        ("a" * 2001, "over 2000"),
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_condition_names_its_cause(text, cause):
    with pytest.raises(CommandError, match=cause):
        parse_condition(text)


@quick
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join) | st.text(max_size=20))
def test_any_text_is_parsed_or_refused_cleanly(text):
    for parse in (parse_condition, parse_expression, parse_message):
        with contextlib.suppress(CommandError):
            assert parse(text) == parse(text)


SMAP = """SMAP\nA.kt\nKotlin\n*S Kotlin\n*F\n+ 1 A.kt\np/AKt\n+ 2 B.kt\nq/BKt\n*L
1#1,17:1\n40#2,3:18\n50:21\n*E
*S KotlinDebug\n*F\n+ 1 A.kt\np/AKt\n*L\n11#1:18,3\n12#1:21\n*E\n"""


def test_a_line_table_gives_the_inlined_line_and_its_call():
    smap = Smap(SMAP)
    assert (smap.last_line, smap.inlined_at(17), smap.inlined_at(22)) == (17, None, None)
    assert (smap.inlined_at(20), smap.call_line(20)) == (("B.kt", "q.BKt", 42), 11)
    assert (smap.inlined_at(21), smap.call_line(21)) == (("B.kt", "q.BKt", 50), 12)


@quick
@given(st.lists(st.sampled_from([*SMAP.splitlines(), "1#9,0:1,0", "+ 3"])), st.integers(0, 30))
def test_a_scrambled_line_table_names_only_its_own_files(lines, line):
    found = Smap("\n".join(lines)).inlined_at(line)
    assert found is None or found.file in ("A.kt", "B.kt")


def test_a_busy_logpoint_keeps_memory_bounded_and_pushes_out_no_stop():
    journal = Journal(lambda _: None)
    journal.add("breakpoint_hit")
    for count in range(3 * KEPT):
        journal.add("logpoint_hit", hit_count=count)

    events, _ = journal.events(drain=True)
    hits, total = journal.log_hits()
    assert (len(events), events[0]["type"], journal.dropped) == (KEPT, "breakpoint_hit", 2 * KEPT + 1)
    assert (len(hits), hits[-1]["hit_count"], total) == (KEPT, 3 * KEPT - 1, 3 * KEPT)
