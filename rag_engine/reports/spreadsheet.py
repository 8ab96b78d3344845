"""A period's questions as CSV that a spreadsheet opens safely."""

import csv
import io
import re
from datetime import UTC

from rag_engine.reports.activity import Activity
from rag_engine.reports.figures import Prices

_MEASURES = ("status", "review", "confidence", "likes", "dislikes", "seconds", "input_tokens", "output_tokens")
# Where the list separator is a semicolon, a spreadsheet starts a cell at each one, whatever the quotes say.
_FORMULA = re.compile(r"""(^|;)(?=[\s"\u200b\ufeff]*[=+\-@＝＋－＠])""")


def as_csv(activity: Activity, prices: Prices) -> bytes:
    out = io.StringIO()
    writer = csv.writer(out)
    writer.writerow(["time_utc", "question", *_MEASURES, "estimated_cost", "documents"])
    for one in activity.asked:
        # Which documents a private question cited would tell what it was about.
        titles = [activity.titles[d] for d in one.documents if d in activity.titles and one.question is not None]
        measures = [getattr(one, name) for name in _MEASURES]
        writer.writerow(
            [
                f"{one.created_at.astimezone(UTC):%Y-%m-%d %H:%M:%S}",
                _as_text(one.question or ""),
                *(round(value, 3) if isinstance(value, float) else value for value in measures),
                f"{prices.of(one.input_tokens, one.output_tokens):.6f}",
                _as_text(" | ".join(sorted(titles))),
            ]
        )
    return out.getvalue().encode("utf-8-sig")  # Without the mark, Excel reads it in a legacy encoding.


def _as_text(text: str) -> str:
    return _FORMULA.sub(r"\1'", " ".join(text.split()))
