"""The pure parts of measuring: owners, log lines and statistics."""

import itertools
import random

import pytest

from agentweb.core.errors import CommandError
from devices.parsers.logcat import parse_line
from sessions_app.flows.headers import read_headers
from sessions_app.spans.lines import DEFAULT_PATTERN, SpanLine, SpanPattern, own_line
from sessions_app.spans.owners import owner_of
from traces.spans import statistics
from traces.spans.chart import Axis
from traces.spans.statistics import Summary, ms_text, shift_between, summarise


def owner(span, **texts):
    return owner_of(span, {name: read_headers(text) for name, text in texts.items()}, "flows")


def test_exactly_one_flow_must_own_a_span():
    assert owner("Open", a="# @span Open\n# @span Other", b="# @span OpenCart") == "a"
    assert owner("Open", a="# @tag Open", b="context platform=android\n#  @tag   sentry-Open") == "b"
    assert owner("Open", a="# @tag sentry-Open", b="# @tag sentry-Open\n# @measure canonical") == "b"
    with pytest.raises(CommandError, match="2 flows own the span 'Open': 'a', 'b'"):
        owner("Open", a="# @span Open", b="# @tag sentry-Open")
    with pytest.raises(CommandError, match="No flow in 'flows' owns") as refusal:
        owner("open", a="# @span Open")
    assert "Did you mean 'Open'?" in refusal.value.remediation


def duration(message, pattern=DEFAULT_PATTERN, span="Open.Card", tag="ReactNativeJS"):
    found = SpanPattern(pattern, span).read(parse_line(f"02-29 10:00:00.500  901  902 D {tag}: {message}"))
    return found and found.ms


def test_only_the_spans_own_ending_is_read():
    assert duration("'[Sentry][Open.Card] Ending span (212ms)', { spanId: 'Open.Card', n: 9 }") == 212
    assert duration("[Sentry][Open.Card] Ending span (0.25ms)") == 0.25
    for other in ("OpenXCard", "open.card", "Open.Card2"):
        assert duration(f"[Sentry][{other}] Ending span (212ms)") is None
    assert duration("[Sentry][Open.Card] Starting span") is None


def test_a_pattern_may_name_the_tag_and_take_seconds():
    displayed = r"^ActivityTaskManager: Displayed \S+/\.{name}.*\+(?:(?P<s>\d+)s)?(?P<ms>\d+)ms"
    assert duration("Displayed a.b/.Main: +1s34ms", displayed, "Main", "ActivityTaskManager") == 1034
    assert duration("Displayed a.b/.Main: +1s34ms", displayed, "Main", "Impostor") is None


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        ("took (", "not a regular expression"),
        ("(a{999}){999}", "too large"),
        (r"took \d+", "has 0 groups"),
        (r"(took) (\d+)", "has 2 groups"),
        (r"took (\w+)", 'captured "nan"'),
        (r"(?:a|aa)+(\d)$|(?:a|a)+\1b", "takes too long"),
    ],
)
def test_a_bad_pattern_is_refused_and_a_slow_one_is_stopped(pattern, cause, monkeypatch):
    monkeypatch.setattr("sessions_app.spans.lines._FIRST_BUDGET_S", 0.2)
    with pytest.raises(CommandError, match=cause):
        duration(f"took nan {'a' * 200}", pattern)


def test_a_replays_own_line_is_the_first_that_began_in_it():
    of_last_replay, of_reset, own, duplicate = (SpanLine(ms, 1, 10.5) for ms in (3000, 900, 200, 100))
    assert own_line([of_last_replay, of_reset, own, duplicate], began_at=10, last_sample_at=8) is own
    assert own_line([of_last_replay, of_reset], began_at=10, last_sample_at=8) is of_reset
    assert own_line([of_last_replay], began_at=10, last_sample_at=8) is None


def test_the_summary_has_the_median_and_the_nearest_rank():
    assert summarise([638, 85, 88, 87, 86]) == Summary(5, 196.8, 85, 638, median_ms=87, p95_ms=638)
    assert (summarise(range(1, 21)).p95_ms, summarise(range(1, 21)).median_ms) == (19, 10.5)
    assert [ms_text(ms) for ms in (212.0, 196.8, 87.5, 0.25, 0, 1e7)] == [
        *("212ms", "197ms", "87.5ms", "0.25ms", "0ms", "10000000ms")
    ]


@pytest.mark.parametrize(("n", "m"), [(3, 3), (3, 4), (3, 5), (4, 4), (2, 9), (6, 8)])
def test_the_interval_is_what_counting_every_ordering_gives(n, m):
    orderings = [sum(places) - sum(range(m)) for places in itertools.combinations(range(n + m), m)]
    cut = sum(sum(u <= limit for u in orderings) / len(orderings) <= 0.025 for limit in range(n * m))
    baseline, candidate = range(n), range(0, n * m, n)
    differences = sorted(new - old for new in candidate for old in baseline)
    wanted = (differences[cut - 1], differences[-cut]) if cut else None
    assert shift_between(baseline, candidate).interval_ms == wanted


def test_the_approximation_takes_over_without_a_jump(monkeypatch):
    exact = statistics._ranks_in_a_tail(50, 50)
    monkeypatch.setattr(statistics, "_MOST_EXACT_PAIRS", 0)
    assert abs(statistics._ranks_in_a_tail(50, 50) - exact) <= 1


def test_noise_is_seldom_called_a_difference_and_a_real_one_is_found_despite_outliers():
    chance = random.Random(7)

    def timings(usual):
        return [
            round(usual * chance.lognormvariate(0, 0.1) * chance.choice([1] * 19 + [5])) for _ in range(10)
        ]

    same = [shift_between(timings(200), timings(200)).interval_ms for _ in range(1000)]
    slower = [shift_between(timings(200), timings(260)).interval_ms for _ in range(1000)]
    assert 20 < sum(low > 0 or high < 0 for low, high in same) <= 50
    assert sum(low > 0 for low, _ in slower) > 900


def test_an_axis_holds_every_value():
    chance = random.Random(7)
    for values in (
        [0],
        [5, 5],
        [-0.001, 0.001],
        *([10 ** chance.uniform(-3, 7) for _ in "ab"] for _ in range(200)),
    ):
        axis = Axis.over(values)
        assert all(0 <= axis.percent(value) <= 100 for value in values)
        assert 2 <= len(axis.ticks()) <= 9
