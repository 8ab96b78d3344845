from dataclasses import replace

import pytest
from docx import Document
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from pptx import Presentation

from ingestion.readers import read
from ingestion.redact import redact
from rag_engine.language.masking import DEFAULT_KINDS
from tests.support.samples import raw

PAGE = "https://x.test/hr/leave/"
KEY = "sk-" + "a1B2c3D4e5" * 3


def text_of(name, content, url=PAGE):
    return "\n\n".join(s.text for s in redact(read(replace(raw(name, content), url=url)), DEFAULT_KINDS).sections)


@pytest.mark.parametrize(
    ("source", "published", "unpublished"),
    [
        ("[the **form**](<https://y.test/a (1)>)", *["[the form](https://y.test/a%20%281%29)"] * 2),
        ("[Pay](../pay/)", "[Pay](https://x.test/hr/pay/)", "Pay"),
        ("[Below](#sick)", f"[Below]({PAGE}#sick)", "Below"),
        ('[Pay]({% page "/pay/#a" %})', "[Pay](https://x.test/pay/#a)", "Pay"),
        ('[Pay][p]\n\n[p]: {% page "/pay/" %}', "[Pay](https://x.test/pay/)", "Pay"),
        ("[Pay]({{ site.baseurl }}/pay)", "[Pay](https://x.test/pay)", "Pay"),
        ('[Pay]({{ site.wiki }}/pay), [form]({% download "a.pdf" %})', *["Pay, form"] * 2),
        ("[Run](javascript:alert(1)) [it](file:///etc/passwd)", *["Run it"] * 2),
        ("|A|B|\n|-|-|\n|[a](https://y.test/a\\|b)|c|", *["| A | B |\n| [a](https://y.test/a%7Cb) | c |"] * 2),
        ('Use<a href="https://y.test"> this </a>one', *["Use [this](https://y.test) one"] * 2),
        (f"[A](https://y.test/?k={KEY}), [B](https://y.test)", *["A, [B](https://y.test)"] * 2),
        ("[A](https://ana:hunter22@y.test)", "A", "A"),
        ("SSN: [123456789](https://y.test)", *["SSN: [masked national id]"] * 2),
    ],
)
def test_a_link_keeps_a_target_that_opens_and_holds_no_secret(source, published, unpublished):
    assert (text_of("a.md", source), text_of("a.md", source, None)) == (published, unpublished)


def test_a_web_page_keeps_its_links_and_the_nesting_of_its_lists():
    page = '<base href="/it/"><ul><li><p>Staff<p>Ask first.<ol><li><a href="vpn">VPN</a></ol>Or call.<li>Guests</ul>'
    assert text_of("a.html", page) == "- Staff\n  Ask first.\n  1. [VPN](https://x.test/it/vpn)\n  Or call.\n- Guests"


def test_word_keeps_links_and_nesting(tmp_path):
    document = Document()
    document.add_paragraph("Staff", "List Bullet")
    paragraph = document.add_paragraph(style="List Bullet 2")
    link = OxmlElement("w:hyperlink")
    link.set(qn("r:id"), document.part.relate_to("https://y.test/a", RELATIONSHIP_TYPE.HYPERLINK, is_external=True))
    link.append(paragraph.add_run("Form")._r)
    paragraph._p.append(link)
    document.save(tmp_path / "a.docx")
    assert text_of("a.docx", (tmp_path / "a.docx").read_bytes()) == "- Staff\n  - [Form](https://y.test/a)"


def test_slides_keep_links_and_nesting(tmp_path):
    deck = Presentation()
    body = deck.slides.add_slide(deck.slide_layouts[1]).placeholders[1].text_frame
    body.text = "Staff"
    paragraph = body.add_paragraph()
    paragraph.level = 1
    run = paragraph.add_run()
    run.text, run.hyperlink.address = "Form", "https://y.test/a"
    deck.save(tmp_path / "a.pptx")
    assert text_of("a.pptx", (tmp_path / "a.pptx").read_bytes()) == "- Staff\n  - [Form](https://y.test/a)"
