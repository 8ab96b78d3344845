"""A picture file is a scan without the PDF around it, so it is given one and read as that."""

from collections.abc import Iterator
from dataclasses import replace
from io import BytesIO

from PIL import Image, ImageOps

from ingestion.content import Content, NoText, RawDocument
from ingestion.limits import Limits
from ingestion.readers import pdf
from ingestion.readers.formats import damaged
from ingestion.readers.pdf import ocr, scans
from rag_engine.errors import VouchError
from rag_engine.language.text import clean

_KINDS = ("PNG", "JPEG", "GIF", "WEBP", "TIFF")
_LARGEST_ICON = 64


def read(raw: RawDocument, limits: Limits) -> Content:
    name = clean(raw.name)
    if not (raw.scans_for_claude or raw.transcript.sections or ocr.is_installed()):
        raise VouchError(f"{name} is a picture, which is unsupported without Claude or OCR. {scans.HOW_TO_READ}")
    try:
        with Image.open(BytesIO(raw.data), formats=_KINDS) as image:
            if max(image.size) <= _LARGEST_ICON:
                raise NoText(f"{name} is too small to hold text. Add a larger picture.")
            pages = getattr(image, "n_frames", 1) if image.format == "TIFF" else 1  # Other frames are an animation.
            limits.check_pages(name, pages)
            data = _as_pdf(_frames(image, pages))
    except Image.DecompressionBombError:
        raise VouchError(f"{name} has too many pixels to read. Scale it down and add it again.") from None
    except (OSError, SyntaxError, ValueError, EOFError):
        raise damaged(raw) from None
    content = pdf.read(replace(raw, data=data), limits)
    if pages > 1:
        return content
    return replace(content, sections=tuple(replace(section, page=None) for section in content.sections))


def _frames(image: Image.Image, count: int) -> Iterator[Image.Image]:
    """Upright, and on white where they are transparent."""
    for index in range(count):
        image.seek(index)
        frame = ImageOps.exif_transpose(image)
        if frame.mode.startswith("I;16"):  # A plain conversion would make all but the darkest greys white.
            frame = frame.convert("I").point(lambda grey: grey / 256)
        frame = frame.convert("RGBA")
        frame.thumbnail((scans.PIXELS, scans.PIXELS))
        yield Image.alpha_composite(Image.new("RGBA", frame.size, "white"), frame).convert("RGB")


def _as_pdf(frames: Iterator[Image.Image]) -> bytes:
    file = BytesIO()
    for index, frame in enumerate(frames):
        frame.save(file, "PDF", append=index > 0, quality=95)
    return file.getvalue()
