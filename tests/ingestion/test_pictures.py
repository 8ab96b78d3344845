"""Claude reads scanned pages and picture files."""

import base64
from contextlib import asynccontextmanager
from io import BytesIO

import pytest
from PIL import Image
from reportlab.lib.pagesizes import A4
from reportlab.lib.utils import ImageReader

from bot.app import open_services
from bot.receipts import ingest_with_warnings
from bot.settings import load_settings
from ingestion import reread
from ingestion.content import RawDocument, Scanned
from ingestion.index import Placement
from ingestion.readers import read
from ingestion.sync import folder, records
from rag_engine.errors import VouchError
from tests.fakes.claude import http_error, images, refusal
from tests.fakes.claude.request import Refused
from tests.fakes.claude.roles import TRANSCRIBER
from tests.support.library import Library
from tests.support.samples import pdf

PAGES = {
    "red": "# Travel\n\nThe hotel limit is **150** EUR.",
    "lime": "| City | Limit |\n|---|---|\n| Berlin | ~~40~~ 45 |",
    "blue": "**Password:** `Zx8Qw3Er7Ty1`\n\nThe card is 4111 1111\n1111 1111.",
    "white": "NO_TEXT",
}
DOWN = http_error(402)


def picture(colour, kind="PNG", size=(300, 200), mode="RGB", **options):
    file = BytesIO()
    Image.new(mode, size, colour).save(file, kind, **options)
    return file.getvalue()


def scan(colour):
    return lambda canvas: canvas.drawImage(ImageReader(BytesIO(picture(colour))), 0, 0, *A4)


def colour_of(source):
    """A page's colour stands for its text."""
    shown = images.opened(source)
    bright = tuple(value > 127 for value in shown.getpixel((shown.width // 2, shown.height // 2)))
    return {(1, 0, 0): "red", (0, 1, 0): "lime", (0, 0, 1): "blue", (1, 1, 1): "white"}.get(bright, "black")


def script(claude, **otherwise):
    claude.on(TRANSCRIBER, lambda request: (PAGES | otherwise)[colour_of(request.images[0])])


def sent(claude):
    return sorted(colour_of(request.images[0]) for request in claude.asked(TRANSCRIBER))


@pytest.fixture
def vouch_with(claude, database_url):
    script(claude)

    @asynccontextmanager
    async def vouch_with(**settings):
        async with open_services(load_settings(**{"read_pictures": True} | settings)) as services:
            yield Library(services)

    return vouch_with


async def stored(library):
    [sections] = await library.column("SELECT sections FROM contents JOIN current_versions ON id = version_id")
    return [(section["page"], *section["headings"], section["text"]) for section in sections]


async def test_scanned_pages_are_read_in_their_places_masked_and_paid_for_once(claude, vouch_with, monkeypatch):
    file = pdf(scan("red"), scan("lime"), "Typed text.", scan("blue"), scan("white"))
    async with vouch_with() as library:
        receipt = await library.add("a.pdf", file)
        pages = await stored(library)
        assert [page[0] for page in pages] == [1, 2, 3, 4]
        assert pages[0] == (1, "Travel", "The hotel limit is 150 EUR.")
        assert pages[1] == (2, "Travel", "| City | Limit |\n| Berlin | [struck out: 40] 45 |")
        blank, by_claude, _, tokens = receipt.warnings
        assert blank.startswith("Page 5 ") and by_claude.startswith("Pages 1, 2, 4 of a.pdf had to be read by Claude")
        spent = [sum(each.usage[f"{kind}_tokens"] for each in claude.requests) for kind in ("input", "output")]
        assert "{:,} input and {:,} output tokens".format(*spent) in tokens
        assert await library.column("SELECT tokens FROM spending") == [sum(spent)]
        assert receipt.masked == {"secret": 1, "card number": 1}
        kept = str(await library.column("SELECT transcript FROM transcripts"))
        assert "150 EUR" in kept and "Zx8" not in kept and "4111" not in kept

        again = await library.add("a.pdf", file)
        assert (again.status, again.warnings) == ("unchanged", receipt.warnings[:-1])
    monkeypatch.setattr(reread, "REVISION", reread.REVISION + 1)
    async with vouch_with(read_pictures=False) as library:
        assert (await library.add("a.pdf", file)).status == "unchanged" and await stored(library) == pages
        assert sent(claude) == ["blue", "lime", "red", "white"]
        await library.remove("a.pdf")
        assert await library.column("SELECT key FROM transcripts") == []


async def test_a_sync_reads_stored_scans_once_the_setting_or_the_limit_allows(
    claude, vouch_with, tmp_path, monkeypatch
):
    monkeypatch.setattr(folder, "_COARSEST_CLOCK", 0)
    (files := tmp_path / "files").mkdir()
    (files / "a.pdf").write_bytes(pdf("Typed text.", scan("lime"), scan("blue")))
    (files / "notice.JPG").write_bytes(picture("red", "JPEG"))
    (files / "photo.png").write_bytes(picture("white"))
    (files / "icon.gif").write_bytes(picture("red", "GIF", (16, 16)))

    async def sync(**settings):
        async with vouch_with(**settings) as library:
            async with library.db.transaction() as connection:
                source = await records.save_source(connection, "folder", str(files), Placement())
            return await library.services.syncer.sync(source.id)

    assert (await sync(read_pictures=False)).counts == "1 added" and sent(claude) == []
    result = await sync(max_pictures=1)
    assert (result.status, result.counts) == ("synced", "1 added, 1 unchanged")
    assert "Page 3 " in result.warnings[0].reason and "VOUCH_MAX_PICTURES" in result.warnings[0].reason
    assert (await sync(max_pictures=1)).warnings == [] and sent(claude) == ["lime", "red", "white"]
    await sync()
    assert (await sync(ANTHROPIC_API_KEY=None)).counts == "2 unchanged"
    assert sent(claude) == ["blue", "lime", "red", "white"]


async def test_when_claude_fails_the_pages_are_named_and_stored_text_stays(claude, vouch_with):
    file = pdf(scan("red"), scan("lime"), scan("white"))
    async with vouch_with() as library:
        script(claude, red=DOWN, lime=DOWN, white=DOWN)
        refused = await library.add("a.pdf", file)
        assert refused.status == "failed" and "Pages 1-3 could not be read. Claude failed" in refused.reason

        script(claude, lime=DOWN, white=refusal())
        failed, declined, *_ = (await library.add("a.pdf", file)).warnings
        assert failed.startswith("Page 2 ") and "Buy credit" in failed
        assert declined.startswith("Page 3 ") and "declined" in declined

        script(claude)
        claude.requests.clear()
        assert (await library.add("a.pdf", file)).title == "Travel" and sent(claude) == ["lime"]
        pages = await stored(library)

        script(claude, blue=DOWN)
        update = await library.add("a.pdf", pdf("Typed text.", scan("blue")))
        assert update.status == "failed" and update.reason.startswith("Page 2 of a.pdf could not be read")
        assert await stored(library) == pages and len(pages) == 2


async def test_pictures_stop_at_the_daily_budget_and_only_a_named_one_fails_for_showing_no_text(vouch_with, tmp_path):
    (files := tmp_path / "files").mkdir()
    (photo := files / "photo.webp").write_bytes(picture("white", "WEBP"))
    async with vouch_with(daily_tokens=10) as library:

        async def ingest(path):
            inputs = library.services.ingester.from_terminal([str(path)])
            return await ingest_with_warnings(library.services, inputs, Placement())

        [receipt] = await ingest(files)
        assert "nothing was stored" in receipt.warnings[0] and "tokens" in receipt.warnings[1]
        assert await ingest(files) == [] and "found no text" in (await ingest(photo))[0].reason
        assert "VOUCH_DAILY_TOKENS" in (await library.add("b.png", picture("red"))).reason


def shown_to_claude(data):
    with pytest.raises(Scanned) as scanned:
        read(RawDocument("a", "a", data, scans_for_claude=5))
    sources = [{"type": "base64", "media_type": "image/jpeg", "data": each} for each in scanned.value.pictures.values()]
    images.check(sources)
    return sources


def test_any_picture_is_sent_upright_on_white_and_in_a_form_that_the_service_takes():
    more = {"save_all": True, "append_images": [Image.new("RGB", (300, 200), "blue")]}
    for data, colours in [
        (picture("red", "TIFF", **more), ["red", "blue"]),
        (picture("red", "GIF", **more), ["red"]),
        (picture((0, 0, 0, 0), mode="RGBA"), ["white"]),
        (picture((0, 255, 255, 0), "JPEG", mode="CMYK"), ["red"]),
        (picture(9000, mode="I;16"), ["black"]),
        (picture(1, "TIFF", (9000, 300), "1", compression="group4"), ["white"]),
    ]:
        assert list(map(colour_of, shown_to_claude(data))) == colours
    sideways = Image.Exif()
    sideways[0x0112] = 6
    upright = images.opened(shown_to_claude(picture("red", "JPEG", exif=sideways))[0])
    assert upright.height > upright.width
    with pytest.raises(VouchError, match="damaged"):
        shown_to_claude(picture("red")[:80])


@pytest.mark.parametrize(
    ("media_type", "data", "cause"),
    [
        ("image/tiff", picture("red", "TIFF"), "media_type"),
        ("image/jpeg", picture("red"), "does not match"),
        ("image/png", picture("red", size=(8001, 1)), "dimensions"),
        ("image/png", picture("red") + bytes(4 * 2**20), "5 MB"),
        ("image/png", b"text", "Could not process"),
    ],
    ids=["kind", "mismatch", "dimensions", "size", "damaged"],
)
def test_the_stand_in_refuses_the_images_that_the_service_refuses(media_type, data, cause):
    with pytest.raises(Refused, match=cause):
        images.check([{"type": "base64", "media_type": media_type, "data": base64.b64encode(data).decode()}])
