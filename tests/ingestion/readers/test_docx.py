import pytest
from docx.enum.style import WD_STYLE_TYPE
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import Inches
from hypothesis import given, settings
from hypothesis import strategies as st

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


def styled(text, style):
    return f'<w:r><w:rPr>{style}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def field(code, settings="", result=""):
    begin = f'<w:r><w:fldChar w:fldCharType="begin"><w:ffData>{settings}</w:ffData></w:fldChar></w:r>'
    shown = result and f'<w:r><w:fldChar w:fldCharType="separate"/></w:r>{run(result)}'
    return f'{begin}<w:r><w:instrText> {code} </w:instrText></w:r>{shown}<w:r><w:fldChar w:fldCharType="end"/></w:r>'


def control(settings, content):
    return f"<w:sdt {nsdecls('w14')}><w:sdtPr>{settings}</w:sdtPr><w:sdtContent>{content}</w:sdtContent></w:sdt>"


RAISED = '<w:vertAlign w:val="superscript"/>'
RISKS = '<w:listEntry w:val="Low"/><w:listEntry w:val="Medium"/><w:listEntry w:val="High"/>'


@pytest.mark.parametrize(
    ("runs", "expected"),
    [
        (field("FORMDROPDOWN", f'<w:ddList><w:result w:val="2"/>{RISKS}</w:ddList>'), "High"),
        (field("FORMDROPDOWN", f'<w:ddList><w:default w:val="1"/>{RISKS}</w:ddList>'), "Medium"),
        (field("FORMDROPDOWN", f"<w:ddList>{RISKS}</w:ddList>"), "Low"),
        (field("FORMCHECKBOX", '<w:checkBox><w:default w:val="0"/><w:checked/></w:checkBox>') + run("VPN"), "[x] VPN"),
        (field("FORMCHECKBOX", '<w:checkBox><w:default w:val="1"/><w:checked w:val="0"/></w:checkBox>'), "[ ]"),
        (field("FORMTEXT", "<w:textInput/>", "Ana"), "Ana"),
        (control('<w14:checkbox><w14:checked w14:val="1"/></w14:checkbox>', run("☒")) + run(" VPN"), "[x] VPN"),
        (control('<w14:checkbox><w14:checked w14:val="0"/></w14:checkbox>', run("☐")) + run(" VPN"), "[ ] VPN"),
        (control('<w:dropDownList><w:listItem w:value="Low"/></w:dropDownList>', run("High")), "High"),
        (control('<w:date w:fullDate="2025-03-01T00:00:00Z"/>', run("1 March 2025")), "1 March 2025"),
        (field('HYPERLINK "https://y.test/a" \\l "b"', result="here"), "[here](https://y.test/a#b)"),
        (field('HYPERLINK "mailto:hr@y.test"', result="HR"), "HR (hr@y.test)"),
        (run("EUR 900") + styled("1", RAISED) + styled("2,3", RAISED), "EUR 900^12,3"),
        (run("10") + styled("-5", RAISED) + run(" on the 1") + styled("st", RAISED), "10^-5 on the 1st"),
        (run("€") + styled("900", "<w:i/>") + styled(" a year", "<w:b/>"), "€900 a year"),
        (styled("3", "<w:strike/>") + styled("00", "<w:dstrike/>") + run(" 450"), "[struck out: 300] 450"),
        ('<w:r><w:sym w:font="Wingdings" w:char="F0FC"/></w:r>', "✓"),
        (styled("û", '<w:rFonts w:ascii="Wingdings"/>') + run(" sûr"), "✗ sûr"),
        (f"{run('9')}<w:r><w:noBreakHyphen/></w:r>{run('5')}", "9-5"),
    ],
    ids=lambda value: value[-20:],
)
def test_a_line_reads_as_word_shows_it(runs, expected):
    assert text_of(docx(xml(f"<w:p>{runs}</w:p>"))) == expected


@settings(max_examples=15, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.text("019a€[*\\", min_size=1), st.sampled_from(["", "<w:b/>", "<w:i/>"])), min_size=1))
def test_emphasis_changes_no_text(pieces):
    line = "".join(styled(*piece) for piece in pieces)
    assert text_of(docx(xml(f"<w:p>{line}</w:p>"))) == "".join(text for text, _ in pieces)


def test_a_style_can_raise_or_hide_text():
    def write(document):
        document.styles.add_style("Mark", WD_STYLE_TYPE.CHARACTER).font.superscript = True
        document.styles.add_style("Secret", WD_STYLE_TYPE.CHARACTER).font.hidden = True
        paragraph = document.add_paragraph("EUR 900", "Intense Quote")
        paragraph.add_run("2", "Mark")
        paragraph.add_run(" or more, if they ask", "Secret")

    content = read(raw("a.docx", docx(write)))
    assert content.sections[0].text == "EUR 900^2"
    assert content.warnings[0].startswith("Pieces of hidden text in a.docx were not read (1)")


def test_a_comment_stays_with_its_words():
    def write(document):
        document.add_comment(document.add_paragraph("25 days").runs, "Pro rata?", author="Ana")

    assert text_of(docx(write)) == "25 days [comment by Ana: Pro rata?]"


def test_a_restarted_list_counts_on_from_its_new_start():
    def write(document):
        items = [document.add_paragraph(text, "List Number") for text in "ABCD"]
        lists = document.part.numbering_part.element
        usual = lists.num_having_numId(items[0].style.element.pPr.numPr.numId.val)
        restart = lists.add_num(usual.abstractNumId.val)
        restart.add_lvlOverride(0).add_startOverride(1)
        items[2]._p.pPr.get_or_add_numPr().get_or_add_numId().val = restart.numId

    assert text_of(docx(write)) == "1. A\n2. B\n1. C\n2. D"


def row(*texts, settings=""):
    return f"<w:tr><w:trPr>{settings}</w:trPr>{''.join(f'<w:tc><w:p>{run(t)}</w:p></w:tc>' for t in texts)}</w:tr>"


def test_a_table_has_its_repeating_rows_and_not_its_deleted_ones():
    rows = row("City", "Limit") + control("", row("Bonn", "45")) + row("Ulm", "30", settings="<w:del/>")
    assert text_of(docx(xml(f"<w:tbl>{rows}</w:tbl>"))) == "| City | Limit |\n| Bonn | 45 |"


@pytest.mark.parametrize(("marked", "above"), [("", "|  |  |\n"), ("<w:tblHeader/>", "")])
def test_a_first_row_of_data_is_a_header_only_if_it_is_marked_as_one(marked, above):
    rows = row("New Year", "1 January", settings=marked) + row("Labour Day", "1 May")
    assert text_of(docx(xml(f"<w:tbl>{rows}</w:tbl>"))) == above + "| New Year | 1 January |\n| Labour Day | 1 May |"


FORM = [["Landlord", "Ann Lee"], ["Agent", "Brick Ltd"], ["Rent", "EUR 900"]]


def bold(*places):
    def apply(document):
        for place in places:
            document.tables[0].cell(*place).paragraphs[0].runs[0].bold = True

    return apply


def shaded_top(document):
    for cell in document.tables[0].rows[0].cells:
        cell._tc.get_or_add_tcPr().append(parse_xml(f'<w:shd {nsdecls("w")} w:val="clear" w:fill="DDDDDD"/>'))


def table_style(name):
    return lambda document: setattr(document.tables[0], "style", name)


def flagged(document):
    document.tables[0].rows[0]._tr.get_or_add_trPr().append(parse_xml(f"<w:tblHeader {nsdecls('w')}/>"))


@pytest.mark.parametrize(
    ("rows", "look"),
    [
        (FORM, bold()),
        (FORM, table_style("Table Grid")),
        ([["Landlord", "Ann Lee"], ["Rent", "EUR 900"]], bold((0, 0), (1, 0))),
        ([["Landlord", "Ann Lee", "Rent", "EUR 900"], ["Agent", "Brick Ltd", "Town", "Ulm"]], bold()),
        ([["Agent", "Ann", "Town", "Ulm"], ["Owner", "Bo", "Use", "Shop"]], bold((0, 0), (0, 2), (1, 0), (1, 2))),
        ([["Pets", "☒ Yes ☐ No"], ["Smoking", "☐ Yes ☒ No"]], table_style("Light List")),
        ([["Is it furnished?", "Partly"], ["Is there a lift?", "No"]], table_style("Light List")),
    ],
)
def test_a_form_of_labels_and_values_has_no_header(rows, look):
    lines = [f"| {' | '.join(cells)} |" for cells in ([""] * len(rows[0]), *rows)]
    assert text_of(docx(rows, look)) == "\n".join(lines)


@pytest.mark.parametrize(
    ("rows", "look"),
    [
        (FORM, bold((0, 0), (0, 1))),
        (FORM, bold((0, 0), (0, 1), (1, 0), (2, 0))),
        (FORM, shaded_top),
        (FORM, table_style("Light List")),
        (FORM, flagged),
        ([["Term", "Meaning"], ["Lessee", "Who rents"]], bold()),
        ([["Name", "Team", "Town", "Desk"], ["Ann", "Legal", "Ulm", "4"]], bold()),
    ],
)
def test_any_sign_of_a_header_keeps_it(rows, look):
    assert text_of(docx(rows, look)) == "\n".join(f"| {' | '.join(cells)} |" for cells in rows)
