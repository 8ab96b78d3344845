from importlib.util import find_spec
from io import BytesIO

import pypdfium2
import pytest
from reportlab.lib.pagesizes import A4
from reportlab.lib.utils import ImageReader

from ingestion.readers import read
from tests.support.samples import pdf, png, raw

pytestmark = pytest.mark.skipif(not find_spec("rapidocr"), reason="needs the ocr extra")


@pytest.mark.parametrize("degrees", [0, 180])
def test_a_scanned_page_is_read_in_its_place_and_a_photo_is_named(degrees):
    printed = pypdfium2.PdfDocument(pdf("Staff get 25 days of leave.\nThe Berlin allowance is 45 EUR."))
    scan = printed[0].render(scale=2, rotation=degrees).to_pil()

    def page_of(picture):
        return lambda canvas: canvas.drawImage(ImageReader(picture), 0, 0, *A4)

    content = read(raw("a.pdf", pdf("Typed text.", page_of(scan), page_of(png()))))

    assert [(each.page, " ".join(each.text.split())) for each in content.sections] == [
        (1, "Typed text."),
        (2, "Staff get 25 days of leave. The Berlin allowance is 45 EUR."),
    ]
    unread, recognised = content.warnings
    assert unread.startswith("Page 3 ") and "clearer scan" in unread
    assert recognised.startswith("Page 2 ") and "by OCR" in recognised


def test_a_picture_file_is_read():
    file = BytesIO()
    pypdfium2.PdfDocument(pdf("Staff get 25 days of leave."))[0].render(scale=2).to_pil().save(file, "WEBP")
    content = read(raw("notice.webp", file.getvalue()))
    assert [(each.page, each.text) for each in content.sections] == [(None, "Staff get 25 days of leave.")]
    assert "by OCR" in content.warnings[0]
