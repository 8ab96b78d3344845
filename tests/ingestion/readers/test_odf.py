import pytest

from ingestion.content import Section
from ingestion.limits import Limits
from ingestion.readers import read
from rag_engine.errors import VouchError
from tests.support.samples import raw, zipped

OASIS = "urn:oasis:names:tc:opendocument:xmlns"
PREFIXES = {"draw": "drawing", "fo": "xsl-fo-compatible"} | {
    name: name for name in ("office", "text", "style", "table", "presentation", "form", "manifest")
}
NAMES = " ".join(f'xmlns:{prefix}="{OASIS}:{name}:1.0"' for prefix, name in PREFIXES.items())
NAMES += ' xmlns:xlink="http://www.w3.org/1999/xlink" xmlns:dc="dc" xmlns:field="field" xmlns:loext="loext"'
STYLES = {
    "raised": 'style:text-position="super 58%"',
    "struck": 'style:text-line-through-style="solid"',
    "stressed": 'fo:font-style="italic" fo:font-weight="bold"',
    "hidden": 'text:display="none"',
}


def odf(body, kind="text", **parts):
    styles = "".join(
        f'<style:style style:name="{name}" style:family="text"><style:text-properties {look}/></style:style>'
        for name, look in STYLES.items()
    )
    content = f"""<office:document-content {NAMES}><office:automatic-styles>{styles}</office:automatic-styles>
        <office:body><office:{kind}>{body}</office:{kind}></office:body></office:document-content>"""
    return raw("a", zipped({"mimetype": f"application/vnd.oasis.opendocument.{kind}", "content.xml": content} | parts))


def span(style, text):
    return f'<text:span text:style-name="{style}">{text}</text:span>'


def form_field(kind, *settings):
    inside = "".join(f'<field:param field:name="{name}" field:value="{value}"/>' for name, value in settings)
    return f'<field:fieldmark field:type="vnd.oasis.opendocument.field.{kind}">{inside}</field:fieldmark>'


NOTE = "<text:note-citation>2</text:note-citation><text:note-body><text:p>Net.</text:p></text:note-body>"
RISKS = [("Dropdown_ListEntry", "Low"), ("Dropdown_ListEntry", "High"), ("Dropdown_Selected", "1")]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        (f"EUR 900{span('raised', 2)}", "EUR 900^2"),
        (f"€{span('stressed', 900)}{span('hidden', ' or more')}", "€900"),
        (f"{span('struck', 300)} 450", "[struck out: 300] 450"),
        (f'EUR 900<text:note text:id="n" text:note-class="footnote">{NOTE}</text:note>', "EUR 900 [footnote: Net.]"),
        ('<text:a xlink:href="https://y.test/a">here</text:a>', "[here](https://y.test/a)"),
        (
            "25<office:annotation><dc:creator>Ana</dc:creator><text:p>Sure?</text:p></office:annotation> days",
            "25 [comment by Ana: Sure?] days",
        ),
        (form_field("FORMDROPDOWN", *RISKS), "High"),
        (form_field("FORMCHECKBOX", ("Checkbox_Checked", "true")) + "VPN", "[x] VPN"),
        ('<loext:content-control loext:checkbox="true">☐</loext:content-control>VPN', "[ ] VPN"),
        ("<draw:custom-shape><text:p>1</text:p><text:p>2</text:p></draw:custom-shape>", "1 2"),
    ],
    ids=lambda value: value[-20:],
)
def test_a_line_reads_as_writer_shows_it(line, expected):
    assert read(odf(f"<text:p>{line}</text:p>")).sections[0].text == expected


def test_a_text_keeps_its_title_headings_lists_frames_and_footer():
    body = """<text:p text:style-name="Title">Handbook</text:p><text:h text:outline-level="1">Leave</text:h>
        <text:table-of-content><text:index-body><text:p>Leave 1</text:p></text:index-body></text:table-of-content>
        <text:list><text:list-item><text:p>Ask</text:p><text:p>Early.</text:p></text:list-item></text:list>
        <draw:frame><draw:text-box><text:p>Call 112.</text:p></draw:text-box></draw:frame>"""
    footer = f"<styles {NAMES}><style:footer><text:p>Version 3</text:p><text:p>Page 1</text:p></style:footer></styles>"
    content = read(odf(body, **{"styles.xml": footer}))
    assert content.title == "Handbook"
    assert content.sections == (Section(("Leave",), "- Ask\n  Early.\n\nCall 112.\n\nPage footer: Version 3"),)


def test_a_slide_is_a_page_with_its_notes():
    def frame(role, text):
        box = f"<draw:text-box><text:p>{text}</text:p></draw:text-box>"
        return f'<draw:frame presentation:class="{role}">{box}</draw:frame>'

    notes = f"<presentation:notes>{frame('notes', 'A week ahead.')}</presentation:notes>"
    slides = (frame("title", "Travel") + frame("subtitle", "For all"), "", frame("outline", "Book early.") + notes)
    deck = odf("".join(f"<draw:page>{slide}</draw:page>" for slide in slides), "presentation")
    assert read(deck).sections == (
        Section(("Travel",), "For all", 1),
        Section(("Slide 3",), "Book early.\n\nSpeaker notes: A week ahead.", 3),
    )
    with pytest.raises(VouchError, match=r"3 slides.*VOUCH_MAX_PAGES"):
        read(deck, Limits(pages=2))


def test_a_locked_damaged_or_huge_file_is_refused():
    manifest = f"<manifest:manifest {NAMES}><manifest:encryption-data/></manifest:manifest>"
    with pytest.raises(VouchError, match="password-protected"):
        read(odf("<\x01", **{"META-INF/manifest.xml": manifest}))
    with pytest.raises(VouchError, match="damaged"):
        read(odf("<text:p>Cut"))
    with pytest.raises(VouchError, match="VOUCH_MAX_UNPACKED_MB"):
        read(odf(" " * 2**20), Limits(unpacked_mb=1))
