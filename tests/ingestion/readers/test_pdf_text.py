"""What the look of a PDF's text means: raised, crossed out, linked, ticked, hidden, right to left, or code."""

from io import BytesIO

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reportlab.lib.styles import getSampleStyleSheet
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.pdfdoc import PDFArray, PDFDictionary, PDFName
from reportlab.platypus import Paragraph, Preformatted, SimpleDocTemplate, Spacer

from ingestion.readers import read
from ingestion.readers.pdf import bidi
from rag_engine.errors import VouchError
from tests.support.samples import draw_scan, pdf, raw

STYLES = getSampleStyleSheet()
INTRO = "These rules apply to all staff who travel for work, and they replace the rules of last year in full."


def text_of(data):
    return "\n\n".join(section.text for section in read(raw("a.pdf", data)).sections)


def typeset(*blocks):
    output = BytesIO()
    SimpleDocTemplate(output).build([Paragraph(each) if isinstance(each, str) else each for each in blocks])
    return output.getvalue()


def drawn(content, font="Helvetica", letters=""):
    """A page with these operators. `/F1` is the font, and its codes from `A` on stand for `letters`."""
    pairs = " ".join(f"<{65 + index:02x}> <{ord(letter):04x}>" for index, letter in enumerate(letters))
    cmap = f"begincmap 1 begincodespacerange <00> <ff> endcodespacerange {len(letters)} beginbfchar {pairs} endbfchar"
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        "<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Contents 4 0 R/Resources<</Font<</F1 5 0 R/F2 7 0 R>>>>>>",
        f"<</Length {len(content)}>>stream\n{content}\nendstream",
        f"<</Type/Font/Subtype/Type1/BaseFont/{font}/ToUnicode 6 0 R>>",
        f"<</Length {len(cmap)}>>stream\n{cmap}\nendstream",
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
    ]
    body = "".join(f"{number} 0 obj\n{each}\nendobj\n" for number, each in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R>>\n%%EOF".encode("latin-1")


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("EUR 900<super>2</super> for a move.", "EUR 900^2 for a move."),
        ("10<super>5</super> or 10<super>-3</super>.", "10^5 or 10^-3."),
        ("Up to 25<super>a</super> days.<super>1,2</super>", "Up to 25^a days.^1,2"),
        ("On the 1<super>st</super> day.", "On the 1st day."),
        ("CO<sub>2</sub> and 101<sub>2</sub>.", "CO2 and 101_2."),
        ("<super>2</super>25 days before tax.", "2 25 days before tax."),
        ("It is 900<font size=6>2</font> now.", "It is 900^2 now."),
        ("It is 900² now, for 9 m².", "It is 900^2 now, for 9 m²."),
        ("It is <strike>EUR 300</strike> EUR 450.", "It is [struck out: EUR 300] EUR 450."),
        ("It is <strike>300</strike>450.", "It is [struck out: 300]450."),
        ("You <u>must</u> apply.", "You must apply."),
        (f"<strike>{INTRO} {INTRO}</strike>", f"[struck out: {INTRO} {INTRO}]"),
        ('Apply <a href="https://x.test/permit">here</a>.', "Apply [here](https://x.test/permit)."),
        (f'<a href="https://x.test/">{INTRO} {INTRO}</a>', f"[{INTRO} {INTRO[:-1]}](https://x.test/)."),
        ('Ask <a href="mailto:hr@x.test">us</a>.', "Ask us (hr@x.test)."),
        ('Run <a href="file:///etc/passwd">it</a>.', "Run it."),
    ],
)
def test_the_look_of_words_is_written_out(typed, expected):
    assert text_of(typeset(typed)) == expected


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.integers(1, 9999), st.integers(1, 99), st.sampled_from([6, 8, 11]), st.integers(2, 6), st.booleans())
def test_a_raised_number_never_joins_its_figure(figure, mark, size, rise, drawn_last):
    def page(canvas):
        start = f"The grant is EUR {figure}"
        x = 72 + pdfmetrics.stringWidth(start, "Helvetica", 11)
        after = x + pdfmetrics.stringWidth(str(mark), "Helvetica", size)
        parts = [(11, 72, 700, start), (size, x, 700 + rise, str(mark)), (11, after, 700, " a move.")]
        for font_size, *place in sorted(parts, key=lambda part: part[2]) if drawn_last else parts:
            canvas.setFont("Helvetica", font_size)
            canvas.drawString(*place)

    assert text_of(pdf(page)) == f"The grant is EUR {figure}^{mark} a move."


def strike_out(canvas):
    entries = {"Subtype": PDFName("StrikeOut"), "Rect": PDFArray([72, 697, 300, 711])}
    quad = PDFArray([98, 711, 119, 711, 98, 697, 119, 697])
    canvas._addAnnotation(PDFDictionary({**entries, "QuadPoints": quad}))


@pytest.mark.parametrize(
    ("draw", "struck"),
    [
        (lambda canvas: canvas.rect(98, 703.5, 21, 0.6, stroke=0, fill=1), True),
        (lambda canvas: canvas.line(98, 699, 119, 709), True),
        (strike_out, True),
        (lambda canvas: canvas.line(72, 698, 200, 698), False),
        (lambda canvas: canvas.line(20, 704, 560, 704), False),
        (lambda canvas: canvas.rect(98, 697, 21, 14), False),
    ],
    ids=["thin box", "slash", "annotation", "underline", "a chart's line", "frame"],
)
def test_only_a_line_through_words_crosses_them_out(draw, struck):
    def page(canvas):
        canvas.drawString(72, 700, "Pay")
        canvas.drawString(98, 700, "300 450 a year.")
        draw(canvas)

    assert text_of(pdf(page)) == ("Pay [struck out: 300] 450 a year." if struck else "Pay 300 450 a year.")


def test_check_boxes_and_radio_buttons_stand_beside_their_labels():
    def page(canvas):
        for index, label in enumerate(["Paid leave", "Unpaid leave"]):
            canvas.acroForm.checkbox(name=f"Box{index}", checked=not index, x=72, y=697 - 30 * index, size=12)
            canvas.drawString(100, 700 - 30 * index, label)
            canvas.acroForm.radio(name="Insured", value=label, selected=index, x=72 + 80 * index, y=597, size=12)
            canvas.drawString(88 + 80 * index, 600, ["Yes", "No"][index])
        canvas.acroForm.checkbox(name="Signed", checked=True, x=72, y=400)

    assert text_of(pdf(page)).split("\n\n") == ["[x] Paid leave", "[ ] Unpaid leave", "[ ] Yes [x] No", "[x] Signed"]


@pytest.mark.parametrize(
    ("font", "letters", "codes", "expected"),
    [
        ("Helvetica", "☒☐", "AB", ("[x]", "[ ]")),
        ("Wingdings", "\uf0fe\uf0a8", "AB", ("[x]", "[ ]")),
        ("Wingdings2", "R£", "AB", ("[x]", "[ ]")),
        ("ZapfDingbats", "", "4o", ("[x]", "[ ]")),
        ("ZapfDingbats", "", "44", ("✔", "✔")),
    ],
)
def test_ticks_in_symbol_fonts_are_read(font, letters, codes, expected):
    content = " ".join(
        f"BT /F1 11 Tf 72 {y} Td ({code}) Tj /F2 11 Tf 20 0 Td ({label}) Tj ET"
        for y, code, label in zip((700, 686), codes, ("laptop", "phone"), strict=True)
    )
    assert text_of(drawn(content, font, letters)) == "{} laptop\n\n{} phone".format(*expected)


@pytest.mark.parametrize(
    ("seen", "expected"),
    [
        (".הנשב םימי 25-ל יאכז", "זכאי ל-25 ימים בשנה."),
        ("(םילקש 1,200) דע 15%", "15% עד (1,200 שקלים)"),
        ("ةنسلا يف اموي ٢٥ ةزاجإ", "إجازة ٢٥ يوما في السنة"),
        ("שדוחה ףוס דע hr portal לא תונפל שי", "יש לפנות אל hr portal עד סוף החודש"),
        ("the form is called השקב ספוט there", "the form is called טופס בקשה there"),
    ],
)
def test_right_to_left_text_is_in_reading_order(seen, expected):
    letters = "".join(sorted({letter for letter in seen if not letter.isascii()}))
    codes = "".join(chr(65 + letters.index(each)) if each in letters else each for each in seen)
    assert text_of(drawn(f"BT /F1 11 Tf 72 700 Td <{codes.encode().hex()}> Tj ET", letters=letters)) == expected


@settings(derandomize=True, max_examples=100)
@given(st.text("אבا ab12,.(%-", max_size=30), st.booleans())
def test_reordering_keeps_every_character(seen, right_to_left):
    assert sorted(bidi.reading_order(seen, right_to_left)) == list(range(len(seen)))


def test_a_listing_keeps_its_lines_and_indentation():
    code = "server:\n  port: 8080    # default\n  hosts:\n    - a.example\n\nretries: 3"
    assert code in text_of(typeset(INTRO, Preformatted(code, STYLES["Code"])))


def test_a_typewritten_page_is_prose():
    assert text_of(typeset(f"<font face=Courier>{INTRO} {INTRO}</font>")) == f"{INTRO} {INTRO}"


@pytest.mark.parametrize("hide", ["3 Tr", "1 g", "900 0 Td", "0 -900 Td"], ids=["no ink", "white", "beside", "below"])
def test_hidden_text_is_left_out_with_a_warning(hide):
    content = read(raw("a.pdf", drawn(f"BT /F2 11 Tf 72 700 Td (The limit is 50) Tj {hide} (0 or 999) Tj ET")))
    assert [section.text for section in content.sections] == ["The limit is 50"]
    assert content.warnings[0].startswith("Page 1 of a.pdf: text that is invisible")


def test_a_file_whose_text_is_all_hidden_is_refused_with_the_reason():
    with pytest.raises(VouchError, match="invisible"):
        text_of(drawn("BT /F2 11 Tf 3 Tr 72 700 Td (Limit 999) Tj ET"))


def test_white_text_on_a_colour_is_read():
    content = read(raw("a.pdf", drawn("0 0 .5 rg 60 690 200 30 re f 1 g BT /F2 11 Tf 72 700 Td (Limit 1 day.) Tj ET")))
    assert (content.sections[0].text, content.warnings) == ("Limit 1 day.", ())


def test_the_invisible_layer_of_a_scan_is_its_text():
    def page(canvas):
        draw_scan(canvas)
        layer = canvas.beginText(40, 600)
        layer.setTextRenderMode(3)
        layer.textLine(INTRO)
        canvas.drawText(layer)

    content = read(raw("a.pdf", pdf(page)))
    assert (content.sections[0].text, content.warnings) == (INTRO, ())


def small(text):
    return f"<font size=8>{text}</font>"


@pytest.mark.parametrize(
    ("typed", "notes", "expected"),
    [
        ("It is 25<super>1</super> days.", ["<super>1</super> Pro rata."], "It is 25 [footnote: Pro rata.] days."),
        ("It is 25<super>1</super> days.", ["<super>1</super>Pro rata."], "It is 25 [footnote: Pro rata.] days."),
        ("It is 25 days.<super>1</super>", [small("1. Pro rata.")], "It is 25 days. [footnote: Pro rata.]"),
        ("It is 25 days.¹", ["¹ Pro rata."], "It is 25 days. [footnote: Pro rata.]"),
        ("It is 25 days.*", ["* Pro rata.", "Ask us."], "It is 25 days. [footnote: Pro rata.]\n\nAsk us."),
        ("A car† or van**.", ["** Hired.", "† Own."], "A car [footnote: Own.] or van [footnote: Hired.]."),
        ("A car*.", [small(f"* {INTRO} {INTRO}")], f"A car [footnote: {INTRO} {INTRO}]."),
        (
            "EUR 10<super>2,3,4</super> for 9 m<super>2</super> or 10<super>3</super> litres.",
            [small("<super>2</super> Net.<br/><super>3</super> Each.")],
            "EUR 10^4 [footnote: Net.] [footnote: Each.] for 9 m^2 or 10^3 litres.",
        ),
    ],
)
def test_a_footnote_is_placed_at_its_mark(typed, notes, expected):
    assert text_of(typeset(typed, Spacer(1, 300), *notes)) == expected


@pytest.mark.parametrize(
    ("typed", "below", "expected"),
    [
        ("It is 2<super>5</super> bytes.", ["5 Copies are kept."], "It is 2^5 bytes.\n\n5 Copies are kept."),
        ("It is 2<super>5</super> bytes.", [small("5 days to pay.")], "It is 2^5 bytes.\n\n5 days to pay."),
        ("Bring these*", ["* A pen", "* A pad"], "Bring these*\n\n- A pen\n- A pad"),
        ("It is 25 days.", [small("<super>1</super> Pro rata.")], "It is 25 days.\n\n1 Pro rata."),
    ],
)
def test_what_is_no_footnote_of_a_mark_stays_where_it_is(typed, below, expected):
    assert text_of(typeset(typed, Spacer(1, 300), *below)) == expected


def test_the_footnote_of_a_heading_opens_its_text():
    data = typeset(Paragraph("Travel*", STYLES["Title"]), INTRO, small("* From May."))
    assert text_of(data) == f"[footnote: From May.]\n\n{INTRO}"
