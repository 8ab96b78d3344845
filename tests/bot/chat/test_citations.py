"""Every citation is dated, and opens."""

from datetime import date

from hypothesis import given
from hypothesis import strategies as st

from bot.chat import sections
from bot.slack import blocks, mrkdwn
from rag_engine.answer import Citation
from rag_engine.audience import Viewer
from rag_engine.language import as_markdown
from tests.bot.chat.scenery import LEAVE, only_slack

POLICY = "# Leave\n\n## Annual leave\n\nStaff get 25 days of annual leave.\n\n{}\n\n## Pets\n\nDogs are welcome."


async def test_a_citation_is_dated_and_its_section_is_shown_as_it_stands(chat):
    text = POLICY.format("Ask the <desk> first.")
    await chat.library.add("/srv/private/leave.md", text, effective=date(2024, 3, 1))
    [reply] = await chat.mention(LEAVE)
    assert "Annual leave · 2024-03-01" in reply.text
    [shown] = await chat.click(reply, "Show source", user=chat.ben)
    assert "Ask the <desk> first." in shown.text and "Dogs" not in shown.text and "/srv" not in shown.text

    await chat.library.add("/srv/private/leave.md", POLICY.format("Ask your manager."), effective=date(2025, 3, 1))
    await chat.settle()
    [shown] = await chat.click(reply, "Show source")
    assert sections.CHANGED in shown.text and "2025-03-01" in shown.text
    assert "Ask your manager." in shown.text and "desk" not in shown.text


@only_slack
async def test_a_section_is_seen_only_by_the_person_who_clicks(chat, handbook):
    [reply] = await chat.mention(LEAVE)
    [shown] = await chat.click(reply, "Show source", user=chat.ben)
    assert "25 days" in shown.text and shown.only_for is chat.ben


async def test_sections_fit_one_message_and_need_a_readable_document(library):
    sentences = " ".join(f"Rule {number} is kept by everyone in the building." for number in range(400))
    await library.add("rules.md", f"# Rules\n\n## All\n\n{sentences}\n\n## Other\n\nNothing.")
    [passage, *_] = await library.search("rule")
    cited = [Citation.of(passage, f"Rule {20 * n} is kept by everyone in the building.") for n in range(20)]
    cited = [citation.model_copy(update={"headings": ("All",)}) for citation in cited]

    async def shown(viewer):
        [part] = blocks.render(await sections.sections_card(library.db, viewer, cited))
        return "\n".join(block["text"]["text"] for block in part["blocks"])

    text = await shown(Viewer.company())
    assert all(citation.quote in text for citation in cited)
    assert (await shown(Viewer())).endswith(f"[20] {sections.UNAVAILABLE}")
    await library.add("rules.md", "# Rules\n\n## Other\n\nNothing.")
    assert sections.SECTION_GONE in await shown(Viewer.company())
    await library.remove("rules.md")
    assert "Rule" not in await shown(Viewer.company())


@given(st.text(st.sampled_from("ab1 \n*_`#>-[]()!&;\\|~=.")))
def test_a_documents_text_is_no_markup(text):
    def ink(shown):
        return "".join(shown.replace("\u00ad", "").replace("\u200b", "").split())

    assert ink(mrkdwn.plain("".join(mrkdwn.sections(as_markdown(text), markdown=True)))) == ink(text)
