import struct

import pytest

from ingestion.limits import Limits
from ingestion.readers import read
from rag_engine.errors import VouchError
from tests.support.samples import raw

FREE, END, SIZE = 0xFFFFFFFF, 0xFFFFFFFE, 4096
BOLD, ITALIC, HIDDEN, DELETED, RAISED = (
    b"\x35\x08\x81",
    b"\x36\x08\x81",
    b"\x3c\x08\x81",
    b"\0\x08\x81",
    b"\x48\x2a\x01",
)


def container(streams):
    """An OLE file. The streams are in order of their names' length, and each is filled up to eight sectors."""

    def entry(name, kind, right, first_child, start, size):
        spelled = f"{name}\0".encode("utf-16-le")
        return struct.pack("<64sHBB3I36xIQ", spelled, len(spelled), kind, 1, FREE, right, first_child, start, size)

    directory, sectors = entry("Root Entry", 5, FREE, 1, END, 0), [0xFFFFFFFD, END]
    for number, name in enumerate(streams, 1):
        directory += entry(name, 2, number + 1 if number < len(streams) else FREE, FREE, len(sectors), SIZE)
        sectors += [*range(len(sectors) + 1, len(sectors) + 8), END]
    header = bytes.fromhex("d0cf11e0a1b11ae1")
    header += struct.pack("<16x5H6x10I", 62, 3, 0xFFFE, 9, 6, 0, 1, 1, 0, SIZE, END, 0, END, 0, 0)
    head = header.ljust(512, b"\xff") + struct.pack(f"<{len(sectors)}I", *sectors).ljust(512, b"\xff")
    return head + directory.ljust(512, b"\0") + b"".join(data.ljust(SIZE, b"\0") for data in streams.values())


def doc(*runs, version=0xC1, flags=0):
    """One paragraph. A run is a text and its character formats."""
    runs = (*runs, ("\r", b""))
    main, places = bytearray(SIZE), [1024]
    for index, (text, formats) in enumerate(runs):
        main[places[-1] : places[-1] + len(text)] = text.encode("cp1252")
        places.append(places[-1] + len(text))
        main[2048 + 4 * (len(runs) + 1) + index] = 128 + 8 * index
        struct.pack_into("16p", main, 2048 + 256 + 16 * index, formats)
    struct.pack_into(f"<{len(places)}I", main, 2048, *places)
    main[2048 + 511] = len(runs)
    struct.pack_into("<2H2xH2xH12x2I", main, 0, 0xA5EC, version, 0x409, flags, places[0], places[-1])
    struct.pack_into("<I", main, 0x4C, places[-1] - places[0])
    struct.pack_into("<2I", main, 0xFA, 0, 12)
    return raw("a.doc", container({"0Table": struct.pack("<3I", places[0], places[-1], 4), "WordDocument": main}))


@pytest.mark.parametrize(
    ("runs", "expected"),
    [
        ([("EUR 900", b""), ("2", RAISED)], "EUR 900^2"),
        ([("€", BOLD), ("900", ITALIC), (" or more", HIDDEN)], "€900"),
        ([("20", DELETED), ("25 days", b"")], "[struck out: 20]25 days"),
        ([('\x13 HYPERLINK "https://y.test/a" \x14here\x15', b"")], "[here](https://y.test/a)"),
    ],
)
def test_a_line_reads_as_word_shows_it(runs, expected):
    assert read(doc(*runs)).sections[0].text == expected


def test_a_form_field_that_cannot_be_read_is_named():
    [warning] = read(doc(("Risk: \x13 FORMDROPDOWN \x15", b""))).warnings
    assert warning == "The check boxes and drop-downs in a.doc were not read. Save it as .docx and add that."


@pytest.mark.parametrize(
    ("options", "cause"), [({"flags": 0x100}, "password-protected"), ({"version": 104}, "Word 95")]
)
def test_a_locked_or_older_file_is_refused(options, cause):
    with pytest.raises(VouchError, match=cause):
        read(doc(("Leave", b""), **options))


def test_a_deck_is_read_up_to_the_limit_on_slides():
    def record(kind, data, version=0):
        return struct.pack("<2HI", version, kind, len(data)) + data

    def text(role, words):
        return record(0x0F9F, struct.pack("<I", role)) + record(0x0FA8, words)

    slide = record(0x03EE, text(0, b"Travel") + text(4, b"Book early."), version=15)
    deck = raw("a.ppt", container({"PowerPoint Document": slide * 2}))
    section = read(deck).sections[0]
    assert (section.headings, section.text) == (("Travel",), "Book early.")
    with pytest.raises(VouchError, match=r"2 slides.*VOUCH_MAX_PAGES"):
        read(deck, Limits(pages=1))
