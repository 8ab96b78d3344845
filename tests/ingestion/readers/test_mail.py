import struct
from email.message import EmailMessage

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ingestion.content import Section
from ingestion.readers import read
from rag_engine.errors import VouchError
from tests.support.samples import docx, png, raw

TEXT = "Staff who park at the café can claim €6 a day."
OPENING = "From: Zoë Lee <zoe@x.test>\n\nDate: 2026-03-02\n\n"


def mail(text=TEXT, subject="Garage – closure", **options):
    message = EmailMessage()
    message["From"], message["To"], message["Subject"] = "Zoë Lee <zoe@x.test>", "all@x.test", subject
    message["Date"] = "Mon, 2 Mar 2026 09:00:00 +0000"
    message.set_content(text, **options)
    return message


def outlook_file(root):
    """An OLE file of nested dictionaries. Every stream is padded to 4096 bytes, below which it is stored otherwise."""
    free, end = 0xFFFFFFFF, 0xFFFFFFFE
    entries, sectors, chain = [], [], [0xFFFFFFFD]

    def store(data):
        start = len(chain)
        sectors.append(data.ljust(4096, b"\0"))
        chain.extend([*range(start + 1, start + 8), end])
        return start

    def add(name, value, kind, sibling):
        entries.append(None)
        number, child, start, size = len(entries) - 1, free, end, 0
        if isinstance(value, dict):
            for key, each in value.items():
                child = add(key, each, 1 if isinstance(each, dict) else 2, child)
        else:
            start, size = store(value.encode("utf-16-le") if isinstance(value, str) else value), 4096
        spelled = f"{name}\0".encode("utf-16-le")
        entries[number] = struct.pack(
            "<64sHBB3I36xIQ", spelled, len(spelled), kind, 1, free, sibling, child, start, size
        )
        return number

    add("Root Entry", root, 5, free)
    directory = store(b"".join(entries))
    header = bytes.fromhex("d0cf11e0a1b11ae1")
    header += struct.pack("<16x5H6x10I", 62, 3, 0xFFFE, 9, 6, 0, 1, directory, 0, 4096, end, 0, end, 0, 0)
    return header.ljust(512, b"\xff") + struct.pack(f"<{len(chain)}I", *chain).ljust(512, b"\xff") + b"".join(sectors)


@pytest.mark.parametrize("name", ["a.eml", "a.txt", "download"])
@pytest.mark.parametrize(
    "message",
    [
        mail(cte="quoted-printable"),
        mail(cte="base64", charset="cp1252"),
        mail(f"<p>{TEXT}", subtype="html", charset="iso-8859-15"),
        mail("> Staff who park at \n> the café can claim €6 a day.\n[cid:logo@1]", params={"format": "flowed"}),
    ],
    ids=range(4),
)
def test_mail_is_read_under_its_subject_with_its_sender_and_date(name, message):
    content = read(raw(name, message.as_bytes()))
    assert (content.title, content.sections, content.warnings) == (
        "Garage – closure",
        (Section((), OPENING + TEXT),),
        (),
    )


def test_the_html_body_is_preferred_and_read_once():
    message = mail("City Rate Rome 45")
    message.add_alternative("<table><tr><th>City<th>Rate<tr><td>Rome<td>45</table>", subtype="html")
    assert read(raw("a.eml", message.as_bytes())).sections == (Section((), OPENING + "| City | Rate |\n| Rome | 45 |"),)


def test_attachments_are_read_or_named():
    message = mail("<div><br></div>", subtype="html")
    message.add_attachment(mail(subject="Parking"))
    message.add_attachment(docx("Leave is 25 days."), "application", "octet-stream", filename="leave.docx")
    message.add_attachment(b"MZ\0", "application", "octet-stream", filename="setup.exe")
    message.add_attachment(png().read(), "image", "png", filename="map.png")
    message.add_attachment(png().read(), "image", "png", filename="logo.png", cid="<logo>")
    content = read(raw("a.eml", message.as_bytes()))
    assert content.sections[1:] == (
        Section(("Parking",), OPENING + TEXT),
        Section(("leave.docx",), "Leave is 25 days."),
    )
    assert [warning.split(": ")[1].split()[0] for warning in content.warnings] == ["setup.exe", "map.png"]


def test_messages_within_messages_end_somewhere():
    message = mail()
    for _ in range(12):
        inner, message = message, mail()
        message.add_attachment(inner)
    assert "more than 10 messages" in read(raw("a.eml", message.as_bytes())).warnings[0]


def test_an_outlook_file_is_read_with_what_is_attached():
    inner = {"__properties_version1.0": b"", "__substg1.0_0037001F": "Parking", "__substg1.0_10130102": b"<p>Level 2"}
    root = {
        "__properties_version1.0": bytes(32) + struct.pack("<I4xQ", 0x00390040, 134169156000000000),
        "__substg1.0_0037001F": "Garage",
        "__substg1.0_0C1A001F": "Zoë Lee",
        "__substg1.0_5D01001F": "zoe@x.test",
        "__substg1.0_1000001F": TEXT,
        "__attach_version1.0_#00000000": {"__substg1.0_3701000D": inner},
        "__attach_version1.0_#00000001": {
            "__substg1.0_3707001F": "a.md",
            "__substg1.0_37010102": b"**Go**".ljust(4096),
        },
    }
    content = read(raw("a.msg", outlook_file(root)))
    assert content.title == "Garage"
    assert content.sections == (Section((), OPENING + TEXT), Section(("Parking",), "Level 2"), Section(("a.md",), "Go"))


@pytest.mark.parametrize("name", ["page.mhtml", "confluence.doc"])
def test_a_page_saved_as_mime_is_read_as_the_page(name):
    archive = EmailMessage()
    archive["Subject"] = "Exported From Confluence"
    archive.set_content(f"<title>Parking</title><p>{TEXT}", subtype="html", cte="quoted-printable")
    archive.add_related("p {color: red}", subtype="css")
    content = read(raw(name, archive.as_bytes()))
    assert (content.title, content.sections, content.warnings) == ("Parking", (Section((), TEXT),), ())


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("Subject: Pay\nContent-Type: application/pkcs7-mime\n\nMIAG", "encrypted"),
        ("Subject: Pay\nContent-Type: multipart/mixed; boundary=a\n\nText", "damaged"),
        ("From: a@x.test\n\n", "empty"),
        (outlook_file({"__substg1.0_1000001F": TEXT})[:-4000], "damaged"),
    ],
    ids=range(4),
)
def test_mail_that_cannot_be_read_is_refused_with_the_cause(data, cause):
    with pytest.raises(VouchError, match=f"a.eml is {cause}"):
        read(raw("a.eml", data))


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.sampled_from(["From", "Subject", "Date"]), st.text('a1 "<>@:,.=?\\(é', max_size=20))
def test_an_odd_header_does_not_lose_the_text(name, value):
    assert TEXT in read(raw("a.eml", f"{name}: {value}\n\n{TEXT}")).sections[0].text


@pytest.mark.parametrize(
    ("subtype", "body"),
    [
        ("plain", "It is €8 now.\n\nOn Mon, 2 Mar 2026, Bo wrote:\n> Parking is €6."),
        ("plain", "It is €8 now.\n\n-----Original Message-----\nFrom: Bo\nSubject: Parking\n\nParking is €6."),
        ("html", "<meta charset=latin1><p>It is €8 now.<p>On Mon, Bo wrote:<blockquote>Parking is €6.</blockquote>"),
    ],
)
def test_the_mail_that_a_reply_quotes_is_kept_apart_from_the_reply(subtype, body):
    reply, quoted = read(raw("a.eml", mail(body, "RE: Parking", subtype=subtype).as_bytes())).sections
    assert reply == Section((), f"{OPENING}It is €8 now.")
    assert quoted.headings == ("(earlier message)",) and quoted.text.endswith("Parking is €6.")


def test_a_forwarded_mail_is_no_earlier_message():
    body = f"FYI\n\n---------- Forwarded message ----------\nFrom: Bo\nSubject: Parking\n\n{TEXT}"
    [section] = read(raw("a.eml", mail(body, "Fwd: Parking").as_bytes())).sections
    assert section.headings == () and section.text.endswith(TEXT)
