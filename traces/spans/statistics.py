"""What samples say. Timings are skewed and have outliers, so nothing here assumes a normal distribution."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from statistics import NormalDist, fmean, median

CONFIDENCE = 0.95
_TAIL = (1 - CONFIDENCE) / 2
# With more pairs than this, the normal approximation is as good as the exact count, and far quicker.
_MOST_EXACT_PAIRS = 2500


@dataclass(frozen=True)
class Summary:
    runs: int
    avg_ms: float
    min_ms: float
    max_ms: float
    median_ms: float
    p95_ms: float


@dataclass(frozen=True)
class Shift:
    """How much longer the candidate takes. With too few samples there is no interval."""

    ms: float
    interval_ms: tuple[float, float] | None


def summarise(samples: Sequence[float]) -> Summary:
    ordered = sorted(samples)
    # The nearest rank, so it is a duration that occurred.
    p95 = ordered[math.ceil(len(ordered) * 95 / 100) - 1]
    return Summary(len(ordered), round(fmean(ordered), 3), ordered[0], ordered[-1], median(ordered), p95)


def shift_between(baseline: Sequence[float], candidate: Sequence[float]) -> Shift:
    """The Hodges-Lehmann estimate, with the interval that goes with the Mann-Whitney test."""
    differences = sorted(round(new - old, 6) for new in candidate for old in baseline)
    cut = _ranks_in_a_tail(len(baseline), len(candidate))
    return Shift(median(differences), (differences[cut - 1], differences[-cut]) if cut else None)


def _ranks_in_a_tail(n: int, m: int) -> int:
    """How many values of U, from 0 up, are together no likelier than one tail."""
    if n * m > _MOST_EXACT_PAIRS:
        spread = math.sqrt(n * m * (n + m + 1) / 12)
        return math.floor(NormalDist(n * m / 2, spread).inv_cdf(_TAIL) + 0.5)
    # The number of orderings with each U: the coefficients of the Gaussian binomial (n + m choose m).
    ways = [1] + [0] * (n * m)
    for step in range(1, m + 1):
        for u in range(n * m, n + step - 1, -1):
            ways[u] -= ways[u - n - step]
        for u in range(step, n * m + 1):
            ways[u] += ways[u - step]
    total = math.comb(n + m, m)
    return sum(so_far / total <= _TAIL for so_far in accumulate(ways))


def ms_text(ms: float, sign: str = "") -> str:
    """Whole milliseconds as they are, and others with the decimals that matter at their size."""
    decimals = 0 if abs(ms) >= 100 else 1 if abs(ms) >= 1 else 3
    rounded = round(ms, decimals)
    return f"{rounded:{sign}.12g}ms" if rounded else "0ms"
