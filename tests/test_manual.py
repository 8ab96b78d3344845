"""The manual agrees with the code, and its links lead somewhere."""

import re
from pathlib import Path
from urllib.parse import urlsplit

import lxml.html
import pytest
from markdown_it import MarkdownIt
from typer.main import get_command

from bot.cli import app
from tests.support import diagram

PROJECT = Path(__file__).parents[1]
README = PROJECT / "README.md"
START = PROJECT / "docs/README.md"
PAGES = sorted((PROJECT / "docs").rglob("*.md"))


def rendered(page):
    return lxml.html.fromstring(MarkdownIt().enable("table").render(page.read_text("utf-8")))


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = [heading.text_content().lower() for heading in rendered(page).xpath("//h1|//h2|//h3|//h4")]
    return {re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [README, *PAGES], ids=lambda page: str(page.relative_to(PROJECT)))
def test_every_link_leads_to_a_file_and_a_heading(page):
    def is_broken(link):
        target = page.parent / (link.path or page.name)
        return not target.exists() or (link.fragment and link.fragment not in anchors(target))

    links = [urlsplit(address) for address in rendered(page).xpath("//@href|//@src")]
    assert [link.geturl() for link in links if not link.scheme and is_broken(link)] == []


def test_the_readme_lists_every_page():
    listed = rendered(README).xpath("//td/a/@href")
    assert sorted(PROJECT / link for link in listed) == PAGES


def test_the_start_page_lists_every_other_page():
    listed = rendered(START).xpath("//td[1]/a/@href")
    assert sorted(START.parent / link for link in listed) == [page for page in PAGES if page != START]


def test_every_command_and_flag_is_in_the_reference():
    rows = rendered(PROJECT / "docs/reference/commands.md").xpath("//tr[starts-with(td[1], 'vouch ')]")
    missing = []
    for name, group in get_command(app).commands.items():
        text = " ".join(row.text_content() for row in rows if f"vouch {name}" in row[0].text_content())
        for command in getattr(group, "commands", {name: group}).values():
            flags = [flag for option in command.params for flag in option.opts if flag.startswith("--")]
            missing += [(name, word) for word in {command.name, *flags} - {"--json"} if word not in text]
    assert missing == []


def test_the_architecture_page_names_every_package():
    named = set(rendered(diagram.PAGE).xpath("//td/code/text()"))
    packages = [
        path.parent for top in ("bot", "ingestion", "rag_engine") for path in PROJECT.glob(f"{top}/*/__init__.py")
    ]
    assert {f"{package.parent.name}/{package.name}/" for package in packages} - named == set()


def test_the_diagram_shows_the_workflow_as_it_is():
    page = diagram.PAGE.read_text("utf-8")
    assert page == diagram.redrawn(page), "Draw it again with: python -m tests.support.diagram"
