"""What all three programs draw alike: the text of shapes, charts, SmartArt and pictures."""

from ingestion.readers.builder import SectionBuilder
from ingestion.readers.office.package import Element, Package, attribute, child, integer, tag
from ingestion.readers.sheets.number_formats import display

PICTURE_CURE = "If there is text in them, type it out, or save those pages as a PDF for OCR, and add that."
OBJECT_CURE = "Add each as a file of its own."
SYMBOLS = {"F0FC": "✓", "F0FB": "✗", "F0FE": "☑", "F0FD": "☒", "F0A8": "☐", "F0A3": "≤", "F0B3": "≥", "F0B1": "±"}
"""By their codes in the Wingdings and Symbol fonts."""
_LARGE_PICTURE = 6 * 914_400**2  # Six square inches, which is more than a logo or an icon takes.


def _text_of(paragraph: Element) -> str:
    parts = []
    for each in paragraph.iter("{*}t", "{*}br"):
        text, style = each.text or "", child(each.getparent(), "rPr")
        if tag(each) == "br":
            text = "\n"
        elif attribute(style, "strike") in ("sngStrike", "dblStrike") and text.strip():
            text = f"[struck out: {text}]"
        elif integer(attribute(style, "baseline")) > 0 and text.isdigit():
            text = f"^{text}"
        parts.append(text)
    return "".join(parts)


def paragraphs(element: Element | None) -> list[str]:
    return [] if element is None else [text for each in element.iter("{*}p") if (text := _text_of(each).strip())]


def is_large(extent: Element | None) -> bool:
    return extent is None or integer(extent.get("cx")) * integer(extent.get("cy")) > _LARGE_PICTURE


def description(properties: Element | None) -> str:
    return caption(attribute(properties, "descr"))


def caption(text: str) -> str:
    """A picture's alternative text, unless it is only the file name that a program put there."""
    text = text.strip()
    return f"[Picture: {text}]" if text and not text.lower().endswith((".png", ".jpg", ".jpeg", ".gif")) else ""


def has_graphics(holder: Element) -> bool:
    return next(holder.iter("{*}chart", "{*}relIds"), None) is not None


def write_graphics(package: Package, part: str, holder: Element, builder: SectionBuilder) -> None:
    """The charts and SmartArt in `holder`. The library drops number formats, gaps, and scatter and newer charts."""
    for each in holder.iter("{*}chart", "{*}relIds"):
        if tag(each) == "relIds":
            for text in paragraphs(package.xml(package.target(part, each, "dm"))):
                builder.item(text)
        elif target := package.target(part, each):
            _write_chart(package.xml(target), builder)


def _write_chart(chart: Element, builder: SectionBuilder) -> None:
    titles = [" ".join(paragraphs(each) or _points(each).values()) for each in chart.iter("{*}title")]
    if any(titles):
        builder.paragraph("Chart: " + "; ".join(filter(None, titles)))
    # Series that share their categories make one table.
    tables: dict[tuple[tuple[int, str], ...], list[tuple[str, dict[int, str]]]] = {}
    for series in chart.iter("{*}ser"):
        name = " ".join(_points(child(series, "tx")).values()) or series.findtext("{*}tx/{*}v") or "Value"
        categories = _points(child(series, "cat")) or _points(child(series, "xVal"))
        if values := _points(child(series, "val")) or _points(child(series, "yVal")):
            tables.setdefault(tuple(categories.items()), []).append((name, values))
    # Waterfalls, funnels and the other newer charts keep their data apart from the series.
    for data in chart.iter("{*}data"):
        if values := _points(child(data, "numDim")):
            tables.setdefault(tuple(_points(child(data, "strDim")).items()), []).append(("Value", values))
    for pairs, columns in tables.items():
        labels = dict(pairs)
        places = sorted({index for _, values in columns for index in values})
        rows = [[labels.get(at, str(at + 1)), *(values.get(at, "") for _, values in columns)] for at in places]
        builder.table([["Category", *(name for name, _ in columns)], *rows])


def _points(source: Element | None) -> dict[int, str]:
    if source is None:
        return {}
    code = source.findtext(".//{*}formatCode") or attribute(child(source, "lvl"), "formatCode")
    points: dict[int, str] = {}
    for point in source.iter("{*}pt"):
        index, text = integer(point.get("idx")), point.findtext("{*}v") or point.text or ""
        text = display(text, point.get("formatCode", code)) if code else text
        points[index] = f"{text} {points.get(index, '')}".strip()  # Categories may have several levels.
    return points
