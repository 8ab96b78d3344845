"""What all three programs draw alike: the text of shapes, charts, SmartArt and pictures."""

from ingestion.readers.builder import SectionBuilder
from ingestion.readers.notation import Run, spelled
from ingestion.readers.office.package import Element, Package, attribute, child, integer, tag
from ingestion.readers.sheets.number_formats import display

PICTURE_CURE = "If there is text in them, type it out, or save those pages as a PDF for OCR, and add that."
OBJECT_CURE = "Add each as a file of its own."
SYMBOLS = {0xF0FC: "✓", 0xF0FB: "✗", 0xF0FE: "☑", 0xF0FD: "☒", 0xF0A8: "☐", 0xF0A3: "≤", 0xF0B3: "≥", 0xF0B1: "±"}
"""By their codes in Wingdings and Symbol, for text whose font is not known."""
_LARGE_PICTURE = 6 * 914_400**2  # Six square inches, which is more than a logo or an icon takes.


def paragraphs(element: Element) -> list[str]:
    texts = (spelled(map(_run, paragraph.iter("{*}t", "{*}br"))) for paragraph in element.iter("{*}p"))
    return [text for text in texts if text]


def _run(element: Element) -> Run:
    style = child(element.getparent(), "rPr")
    text = "\n" if tag(element) == "br" else element.text or ""
    return Run(
        text, attribute(style, "strike") in ("sngStrike", "dblStrike"), integer(attribute(style, "baseline")) > 0
    )


def is_large(picture: Element) -> bool:
    """Word gives the size of the drawing around a picture, and the other programs that of the picture."""
    extent = picture.find(".//{*}extent") if tag(picture) != "pic" else child(picture, "spPr", "xfrm", "ext")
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
