"""Sample files, made on demand."""

import struct
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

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


def saved(document):
    output = BytesIO()
    document.save(output)
    return output.getvalue()


def docx(*blocks):
    """A Word file. A block is a paragraph's text, a table's rows, or a function of the python-docx document."""
    from docx import Document

    document = Document()
    for block in blocks:
        if callable(block):
            block(document)
        elif isinstance(block, str):
            document.add_paragraph(block)
        else:
            table = document.add_table(0, len(block[0]))
            for row in block:
                for cell, text in zip(table.add_row().cells, row, strict=True):
                    cell.text = text
    return saved(document)


def pptx(*slides):
    """A deck. A slide is a title and a text, or a function that fills a blank python-pptx slide."""
    from pptx import Presentation

    deck = Presentation()
    for each in slides:
        slide = deck.slides.add_slide(deck.slide_layouts[6 if callable(each) else 0])
        if callable(each):
            each(slide)
        else:
            slide.shapes.title.text, slide.placeholders[1].text = each
    return saved(deck)


def xlsx(*sheets):
    """A workbook. A sheet is its rows, or a function that fills an openpyxl worksheet."""
    from openpyxl import Workbook

    book = Workbook()
    book.remove(book.active)
    for number, each in enumerate(sheets, 1):
        sheet = book.create_sheet(f"Sheet{number}")
        if callable(each):
            each(sheet)
        else:
            for row in each:
                sheet.append(row)
    return saved(book)


def png():
    output = BytesIO()
    Image.new("L", (400, 400), "grey").save(output, "PNG")
    return BytesIO(output.getvalue())


def zipped(parts):
    output = BytesIO()
    with ZipFile(output, "w", ZIP_DEFLATED) as archive:
        for name, data in parts.items():
            archive.writestr(name, data)
    return output.getvalue()


def unzipped(data):
    with ZipFile(BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def ole(stream):
    """The container of old Office files and of encrypted new ones, holding one empty stream."""
    free, end = 0xFFFFFFFF, 0xFFFFFFFE

    def entry(name, kind, first_child):
        spelled = f"{name}\0".encode("utf-16-le")
        return struct.pack("<64sHBB3I36xIQ", spelled, len(spelled), kind, 1, free, free, first_child, end, 0)

    header = bytes.fromhex("d0cf11e0a1b11ae1")
    header += struct.pack("<16x5H6x10I", 62, 3, 0xFFFE, 9, 6, 0, 1, 1, 0, 4096, end, 0, end, 0, 0)
    allocation = struct.pack("<2I", 0xFFFFFFFD, end)
    directory = entry("Root Entry", 5, 1) + entry(stream, 2, free)
    return header.ljust(512, b"\xff") + allocation.ljust(512, b"\xff") + directory.ljust(512, b"\0")
