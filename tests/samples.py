"""Sample files, made on demand."""

from io import BytesIO

from PIL import Image, ImageDraw
from reportlab.lib.pagesizes import A4
from reportlab.lib.utils import ImageReader, simpleSplit
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import SimpleDocTemplate, Table

from ingestion.content import RawDocument

SCANNED = object()
"""Stands for a page that is only a picture."""


def raw(name, data, media_type=None):
    return RawDocument(name, name, data.encode() if isinstance(data, str) else data, media_type)


def pdf(*pages, title="", password=None):
    """A PDF with a page for each argument: its text, `SCANNED`, or a function that draws on a reportlab canvas."""
    output = BytesIO()
    canvas = Canvas(output, pagesize=A4, encrypt=password, invariant=True)
    canvas.setTitle(title)
    for page in pages:
        if page is SCANNED:
            draw_scan(canvas)
        elif callable(page):
            page(canvas)
        else:
            draw_text(canvas, page)
        canvas.showPage()
    canvas.save()
    return output.getvalue()


def draw_text(canvas, text, x=72, y=720, width=450):
    """Wrapped paragraphs, one for each line of the text. A line that starts with `# ` or `## ` is a heading."""
    for paragraph in text.split("\n"):
        marks, _, rest = paragraph.partition(" ")
        size = {"#": 20, "##": 15}.get(marks, 11)
        font, words = ("Helvetica", paragraph) if size == 11 else ("Helvetica-Bold", rest)
        canvas.setFont(font, size)
        for line in simpleSplit(words, font, size, width):
            assert y > 0, "The text does not fit on one page."
            canvas.drawString(x, y, line)
            y -= size * 1.25
        y -= 10


def draw_scan(canvas):
    picture = Image.new("L", (298, 421), "white")
    ImageDraw.Draw(picture).text((30, 30), "Scanned: staff get 25 days of leave.")
    canvas.drawImage(ImageReader(picture), 0, 0, *A4)


def table_pdf(rows, ruled=True, repeat_header=False):
    """One table, over as many pages as it needs."""
    output = BytesIO()
    style = [("GRID", (0, 0), (-1, -1), 0.5, "black")] if ruled else []
    SimpleDocTemplate(output, invariant=True).build([Table(rows, style=style, repeatRows=int(repeat_header))])
    return output.getvalue()
