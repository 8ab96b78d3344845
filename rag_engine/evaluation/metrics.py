"""The arithmetic of scoring. A rate with nothing to count is None."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from rag_engine.language.terms import terms
from rag_engine.language.text import normalise

DEPTH = 10
_BINS = 10
_SHORT_ANSWER_TERMS = 12
_LONG_ANSWER_SHARE = 0.5


def mean(values: Iterable[float]) -> float | None:
    found = list(values)
    if not found:
        return None
    return round(sum(found) / len(found), 4)


def ndcg(ranking: Sequence[str], relevant: Mapping[str, int]) -> float:
    """With linear gains, as trec_eval and BEIR have it. `ranking` names the document of each passage."""

    def gain(grades: Sequence[int]) -> float:
        return sum(grade / math.log2(rank + 2) for rank, grade in enumerate(grades[:DEPTH]))

    return gain([relevant.get(key, 0) for key in _top(ranking)]) / gain(sorted(relevant.values(), reverse=True))


def recall(ranking: Sequence[str], relevant: Mapping[str, int]) -> float:
    return len(relevant.keys() & _top(ranking)) / len(relevant)


def all_in_top_5(ranking: Sequence[str], relevant: Mapping[str, int]) -> bool:
    """Among the first five passages, as `vouch search --top-k 5` lists them."""
    return relevant.keys() <= set(ranking[:5])


def _top(ranking: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(ranking))[:DEPTH]


def calibration_error(forecasts: Sequence[tuple[float, bool]]) -> float | None:
    """The gap between confidence and the share that is right, in ten equal bins, weighted by their sizes."""
    if not forecasts:
        return None
    gaps: dict[int, float] = defaultdict(float)
    for confidence, right in forecasts:
        bin_number = min(int(confidence * _BINS), _BINS - 1)
        gaps[bin_number] += confidence - float(right)
    return round(sum(map(abs, gaps.values())) / len(forecasts), 4)


def gives_answer(reply: str, reference: str) -> bool:
    """A short reference must occur whole. Of a long one, which nobody words alike, half of the terms must."""
    reply = normalise(re.sub(r"\[\d+\]|\*", "", reply))
    reference = normalise(reference).rstrip(".。")
    if reference in ("yes", "no"):  # Most long texts have a "no" somewhere.
        return bool(re.match(rf"\W*{reference}\b", reply))
    wanted = set(terms(reference))
    if len(wanted) > _SHORT_ANSWER_TERMS:
        return len(wanted.intersection(terms(reply))) >= _LONG_ANSWER_SHARE * len(wanted)
    # Not \b: Chinese has no spaces, and Korean attaches its particles.
    return bool(re.search(rf"(?<![a-z0-9]){re.escape(reference)}(?![a-z0-9])", reply))
