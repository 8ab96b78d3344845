from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from pptx.util import Inches

from ingestion.content import Section
from ingestion.readers import read
from tests.support.samples import png, pptx, raw

BOX = (0, 0, Inches(5), Inches(5))


def test_a_slide_is_a_page_with_its_groups_and_notes():
    def grouped(slide):
        slide.shapes.add_group_shape().shapes.add_group_shape().shapes.add_textbox(*BOX).text = "Book trains early."
        slide.notes_slide.notes_text_frame.text = "A week ahead."

    content = read(raw("a.pptx", pptx(("Travel", "For all staff"), grouped)))
    assert content.title == "Travel"
    assert content.sections == (
        Section(("Travel",), "For all staff", 1),
        Section(("Slide 2",), "Book trains early.\n\nSpeaker notes: A week ahead.", 2),
    )


def test_a_table_with_two_header_rows_names_each_column_in_full():
    def add(slide):
        table = slide.shapes.add_table(3, 3, *BOX).table
        table.cell(0, 0).merge(table.cell(1, 0))
        table.cell(0, 1).merge(table.cell(0, 2))
        texts = ["City", "Limit", "", "", "Hotel", "Meals", "Berlin", "120", "45"]
        for cell, text in zip(table.iter_cells(), texts, strict=True):
            cell.text = text

    [section] = read(raw("a.pptx", pptx(add))).sections
    assert section.text == "| City | Limit Hotel | Limit Meals |\n| Berlin | 120 | 45 |"


def test_a_chart_becomes_a_table():
    data = CategoryChartData(number_format="0%")
    data.categories = ["Q1", "Q2"]
    data.add_series("Churn", [0.05, 0.12])
    deck = pptx(lambda slide: slide.shapes.add_chart(XL_CHART_TYPE.LINE, *BOX, data))
    assert read(raw("a.pptx", deck)).sections[0].text == "| Category | Churn |\n| Q1 | 5% |\n| Q2 | 12% |"


def test_a_slide_that_is_only_a_picture_is_named():
    deck = pptx(("Travel", "For all staff"), lambda slide: slide.shapes.add_picture(png(), *BOX))
    [warning] = read(raw("a.pptx", deck)).warnings
    assert warning.startswith("Slide 2 of a.pptx: pictures were not read")


def test_a_button_keeps_the_address_that_it_opens():
    def add(slide):
        button = slide.shapes.add_textbox(*BOX)
        button.text, button.click_action.hyperlink.address = "Apply", "https://y.test/a"

    assert read(raw("a.pptx", pptx(add))).sections[0].text == "[Apply](https://y.test/a)"


def test_raised_and_crossed_out_figures_are_marked_and_emphasis_is_not():
    def add(slide):
        line = slide.shapes.add_textbox(*BOX).text_frame.paragraphs[0]
        for text, style in (("300", {"strike": "sngStrike"}), (" €", {"b": "1"}), ("450", {"i": "1"})):
            line._p.add_r(text).get_or_add_rPr().attrib.update(style)
        line._p.add_r("2").get_or_add_rPr().set("baseline", "30000")

    assert read(raw("a.pptx", pptx(add))).sections[0].text == "[struck out: 300] €450^2"


def test_pages_count_blank_and_hidden_slides():
    def hidden(slide):
        slide.element.set("show", "0")
        slide.shapes.add_textbox(*BOX).text = "Draft"

    deck = pptx(lambda slide: None, hidden)
    assert read(raw("a.pptx", deck)).sections == (Section(("Slide 2 (hidden slide)",), "Draft", 2),)


def test_a_footer_is_kept_once():
    def add(slide):
        slide.shapes.clone_placeholder(list(slide.slide_layout.placeholders)[1])
        slide.shapes[0].text = "Version 3"

    assert [each.text for each in read(raw("a.pptx", pptx(add, add))).sections] == ["Version 3"]
