import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import Inches

from ingestion.content import Section
from ingestion.readers import read
from rag_engine.errors import VouchError
from tests.support.samples import docx, png, raw, unzipped, zipped

COMPATIBILITY = 'xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006"'


def xml(body):
    def add(document):
        for block in list(parse_xml(f"<w:body {nsdecls('w')} {COMPATIBILITY}>{body}</w:body>")):
            document.element.body.sectPr.addprevious(block)

    return add


def run(text):
    return f'<w:r><w:t xml:space="preserve">{text}</w:t></w:r>'


def text_of(data):
    return "\n\n".join(section.text for section in read(raw("a.docx", data)).sections)


def test_a_fact_in_a_table_row_keeps_its_column_headers():
    assert text_of(docx([["City", "Per diem"], ["Berlin", "45 EUR"]])) == "| City | Per diem |\n| Berlin | 45 EUR |"


def test_headings_and_lists_keep_their_structure():
    def write(document):
        document.add_heading("Handbook", 0)
        document.add_heading("Leave", 1)
        document.add_heading("Asking", 2)
        for text, style in (("Ask", "List Number"), ("Wait", "List Number"), ("Rest", "List Bullet")):
            document.add_paragraph(text, style)

    content = read(raw("a.docx", docx(write)))
    assert content.title == "Handbook"
    assert content.sections == (Section(("Leave", "Asking"), "1. Ask\n2. Wait\n- Rest"),)


def test_clauses_get_the_numbers_that_word_shows():
    clause = '<w:p><w:pPr><w:numPr><w:ilvl w:val="{}"/><w:numId w:val="1"/></w:numPr></w:pPr>{}</w:p>'
    parts = unzipped(docx(xml("".join(clause.format(depth, run("Term")) for depth in (0, 1, 1, 0, 1)))))
    parts["word/numbering.xml"] = f"""<w:numbering {nsdecls("w")}><w:abstractNum w:abstractNumId="0">
        <w:lvl w:ilvl="0"><w:start w:val="4"/><w:numFmt w:val="decimal"/><w:lvlText w:val="%1."/></w:lvl>
        <w:lvl w:ilvl="1"><w:numFmt w:val="lowerLetter"/><w:lvlText w:val="%1(%2)"/></w:lvl>
        </w:abstractNum><w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num></w:numbering>"""
    assert text_of(zipped(parts)) == "4. Term\n  - 4(a) Term\n  - 4(b) Term\n5. Term\n  - 5(a) Term"


def test_a_merged_cell_is_repeated_in_each_row():
    def merge(document):
        table = document.tables[0]
        table.cell(1, 0).merge(table.cell(2, 0))

    data = docx([["Country", "City"], ["Germany", "Berlin"], ["", "Bonn"]], merge)
    assert text_of(data).endswith("| Germany | Berlin |\n| Germany | Bonn |")


def test_tracked_changes_are_accepted_and_content_controls_are_read():
    deleted = "<w:del><w:r><w:delText>20</w:delText></w:r></w:del>"
    moved = f"<w:moveFrom>{run('Old place.')}</w:moveFrom>"
    prompt = f"<w:sdt><w:sdtPr><w:showingPlcHdr/></w:sdtPr><w:sdtContent>{run('Click here')}</w:sdtContent></w:sdt>"
    line = f"<w:p>{run('Leave is ')}{deleted}<w:ins>{run('25')}</w:ins>{run(' days.')}{moved}{prompt}</w:p>"
    assert text_of(docx(xml(f"<w:sdt><w:sdtContent>{line}</w:sdtContent></w:sdt>"))) == "Leave is 25 days."


def test_a_text_box_is_read_once():
    box = f"<w:txbxContent><w:p>{run('Call 112.')}</w:p></w:txbxContent>"
    both = f"<mc:Choice><w:drawing>{box}</w:drawing></mc:Choice><mc:Fallback><w:pict>{box}</w:pict></mc:Fallback>"
    data = docx(xml(f"<w:p><w:r><mc:AlternateContent>{both}</mc:AlternateContent></w:r>{run('Fire')}</w:p>"))
    assert text_of(data) == "Fire\n\nCall 112."


def test_a_footnote_stays_with_its_sentence_and_a_footer_is_kept():
    def footer(document):
        document.sections[0].footer.paragraphs[0].text = "Version 3"

    parts = unzipped(docx(xml(f'<w:p>{run("25 days")}<w:r><w:footnoteReference w:id="2"/></w:r></w:p>'), footer))
    note = f'<w:footnote w:id="2"><w:p>{run("Pro rata.")}</w:p></w:footnote>'
    parts["word/notes.xml"] = f"<w:footnotes {nsdecls('w')}>{note}</w:footnotes>"
    link = b'<Relationship Id="n" Type="/footnotes" Target="notes.xml"/></Relationships>'
    parts["word/_rels/document.xml.rels"] = parts["word/_rels/document.xml.rels"].replace(b"</Relationships>", link)
    assert text_of(zipped(parts)) == "25 days [footnote: Pro rata.]\n\nPage footer: Version 3"


def test_a_strict_file_reads_the_same():
    usual, strict = b"schemas.openxmlformats.org/%s/2006", b"purl.oclc.org/ooxml/%s"
    parts = unzipped(docx("Leave is 25 days."))
    for kind in (b"wordprocessingml", b"officeDocument"):
        parts = {name: data.replace(usual % kind, strict % kind) for name, data in parts.items()}
    assert text_of(zipped(parts)) == "Leave is 25 days."


def test_pictures_are_reported_but_a_logo_is_not():
    def picture(inches):
        return lambda document: document.add_picture(png(), Inches(inches))

    assert not read(raw("a.docx", docx("Leave", picture(1)))).warnings
    assert "Pictures in a.docx were not read (1)" in read(raw("a.docx", docx("Leave", picture(6)))).warnings[0]
    with pytest.raises(VouchError, match=r"no text.*Pictures"):
        read(raw("a.docx", docx(picture(6))))
