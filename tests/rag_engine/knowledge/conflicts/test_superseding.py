"""A choice takes away one statement, wherever it stands, and nothing else."""

from datetime import UTC, datetime, timedelta
from uuid import uuid4

import pytest

from bot.cli.conversation import review_here
from rag_engine.audience import Identity, Viewer
from rag_engine.errors import VouchError
from rag_engine.knowledge import Documents, cited_section
from rag_engine.knowledge.conflicts import release_losers
from rag_engine.knowledge.graph.profiles import profile_of
from rag_engine.knowledge.scope import Scope
from rag_engine.language.dates import today
from rag_engine.quiz.records import Progress, QuizQuestion
from rag_engine.retrieval.sections import read_section
from tests.support.conflicts import ByWords, dispute, keep, still_open, undo
from tests.support.library import EVERYTHING

POLICY = """# Leave

## Annual leave

Staff accrue 4 hours of annual leave per pay period. You can carry over a maximum of 240 hours of annual leave.

Book it in the portal.

## Use or Lose

There is a 240 hour limit on what you carry over. Spare hours are forfeited in January.

## Sick leave

You can request up to 240 hours of advanced sick leave."""
MEMO = "# People Ops update\n\nThe rollover ceiling is now 300 hours."
CARRY, ACCRUE = "How many hours of annual leave can I carry over?", "How much annual leave do I accrue per pay period?"
OLD = ByWords(contradicts="carry over")


async def disputed(library, audience=None):
    await library.add("leave.md", POLICY, effective=today() - timedelta(400))
    await library.add("memo.md", MEMO, audience)
    return await dispute(library, "ceiling is now 300", "maximum of 240", OLD)


async def read(library, title="Leave", viewer=EVERYTHING, as_of=None):
    return " ".join(one.text for one in await read_section(library.db, Scope(viewer, as_of), title, ""))


async def test_answers_give_both_sides_and_then_only_the_statement_goes(library):
    conflict, before = await disputed(library, "channel:C1"), datetime.now(UTC)
    both = await library.ask(CARRY)
    label, later, earlier, *_ = both.text.split("\n\n")
    assert both.status == "caution" and label == "The documents disagree:"
    assert later.startswith(f"People Ops update (undated, file of {today()}): “The rollover ceiling is now 300 hours.”")
    assert earlier.startswith(f"Leave ({today() - timedelta(400)}): “") and "240" in earlier
    assert "300 hours" in (await library.ask("What is the limit under Use or Lose?")).text
    unaware = await library.ask(CARRY, Viewer.company())
    assert unaware.status == "answered" and "300" not in unaware.text

    await keep(library, conflict, "new")
    answer, accrual = await library.ask(CARRY), await library.ask(ACCRUE)
    assert answer.status == "answered" and "300 hours" in answer.text and "carry over" not in answer.text
    assert accrual.status == "answered" and "4 hours" in accrual.text and "240" not in accrual.text
    section = await cited_section(library.db, EVERYTHING, accrual.citations[0], 1000)
    assert section.overruled and section.text.endswith("per pay period.\n\nBook it in the portal.")
    async with library.db.transaction() as connection:  # The company cannot read the memo, so its evidence stands.
        assert not await Documents(connection).changed(unaware.citations)
    text = await read(library)
    assert text.count("240") == 1 and "advanced sick leave" in text and "forfeited" in text
    assert "carry over" not in str(await profile_of(library.db, Scope(EVERYTHING), "annual leave"))
    assert (await read(library, viewer=Viewer.company())).count("240") == 3
    assert (await read(library, as_of=before)).count("240") == 3


async def test_an_edit_elsewhere_brings_nothing_back(library):
    conflict = await disputed(library)
    edited = POLICY.replace("accrue 4", "accrue 6")
    await library.add("leave.md", edited)
    assert [one.id for one in await still_open(library)] == [conflict]
    await keep(library, conflict, "new")
    edited = edited.replace("## Annual leave\n\n", "## Vacation\n\nAsk Ana first. ").replace("# Leave", "# Leave rules")
    receipt = await library.add("leave.md", edited.replace("a maximum", "[a maximum](https://x.test/max)"))
    text = await read(library)
    assert text.count("240") == 1 and "Ask Ana first. Staff accrue 6 hours" in text
    assert await library.check(receipt.changed) == []
    await library.add("leave.md", edited.replace("maximum of 240", "maximum of 2400"))
    assert "maximum of 2400" in await read(library)


async def test_a_row_loses_one_cell_to_each_of_two_memos(library):
    table = "# Leave\n\n| Kind | Accrual | Carry over |\n|-|-|-|\n| Annual | 4 hours | 240 hours |"
    await library.add("leave.md", table)
    await library.add("memo.md", "# Memo\n\nYou may carry over 300 hours.")
    await keep(library, await dispute(library, "carry over 300", "240 hours"), "new")
    await library.add("leave.md", table.replace("4 hours", "5 hours"))
    assert "| Annual | 5 hours | [⋯] |" in await read(library)
    await library.add("pay.md", "# Pay\n\nThe accrual is 6 hours.")
    second = await dispute(library, "accrual is 6", "5 hours")
    answer = await library.ask("What is the accrual for annual leave?")
    assert "5 hours" in answer.text and "6 hours" in answer.text and "240" not in answer.text
    await keep(library, second, "new")
    assert "| Annual | [⋯] | [⋯] |" in await read(library)


async def test_a_choice_reaches_only_what_the_chooser_may_change_and_closes_what_it_settles(library):
    await library.add("faq.md", "# FAQ\n\nEveryone may carry over 240 hours.")
    conflict = await disputed(library)
    await dispute(library, "ceiling is now 300", "240 hour limit")
    ana = Identity.from_setting("U1")
    await library.db.execute("UPDATE documents SET owner = %s WHERE source = 'leave.md'", [ana.key])
    await keep(library, conflict, "new", ana)
    [left] = await still_open(library)
    assert left.old.passage.title == "FAQ" and "240" in await read(library, "FAQ")
    assert (await library.ask("May everyone carry over 240 hours?")).status != "answered"
    await undo(library, conflict, by=ana)
    assert len(await still_open(library)) == 3
    await keep(library, conflict, "both")
    assert await still_open(library) == []


async def test_a_stale_undo_is_refused(library):
    first = await disputed(library)
    await keep(library, first, "old")
    await undo(library, first, choice=1)
    await keep(library, first, "new")
    with pytest.raises(VouchError, match="another has been made since"):
        await undo(library, first, choice=1)
    await library.add("later.md", "# March update\n\nThe ceiling rises to 320 hours.")
    second = await dispute(library, "rises to 320", "ceiling is now 300", OLD)
    await keep(library, second, "new")
    with pytest.raises(VouchError, match=f"A later choice builds on this one.*{str(second)[:8]}"):
        await undo(library, first)
    assert "320 hours" in (await library.ask(CARRY)).text
    await library.remove("memo.md")
    assert "carry over" not in await read(library)


async def test_a_verified_answer_is_not_sure_for_someone_who_may_read_the_other_side(library):
    conflict = await disputed(library, "user:U1")
    await review_here(library.services, (await library.answered(CARRY, Viewer.company())).id, "approve", "")
    assert (await library.ask(CARRY, Viewer.company())).status == "verified"
    answer = await library.ask(CARRY)
    assert answer.status == "caution" and not answer.verification and "300" in answer.text and "240" in answer.text
    await keep(library, conflict, "new")
    assert "240" not in (await library.ask(CARRY)).text
    assert (await library.ask(CARRY, Viewer.company())).status == "verified"


async def test_a_worked_example_goes_with_its_rule_and_a_quiz_asks_neither(library):
    example = "Say you have 336 hours. You would be 96 hours over the 240 cap. So 96 hours lapse. "
    await library.add("leave.md", POLICY.replace("Spare hours", f"{example}Sick leave stops at 240 hours. Spare hours"))
    await library.add("memo.md", MEMO)
    passage = (await read_section(library.db, Scope(EVERYTHING), "Leave", "Use or Lose"))[0]
    progress, quiz = Progress(library.db, "ana", EVERYTHING), uuid4()
    questions = [
        QuizQuestion(
            quiz=quiz, number=n, total=2, passage=passage, quote=q, statement=q, text="?", answer="", again=False
        )
        for n, q in enumerate(["You would be 96 hours over the 240 cap.", "Spare hours are forfeited in January."])
    ]
    await keep(library, await dispute(library, "ceiling is now 300", "maximum of 240", OLD), "new")
    text = await read(library)
    assert "240 cap" not in text and "Sick leave stops at 240 hours" in text
    async with library.db.transaction() as connection:
        await progress.save(connection, questions)
        asked = await progress.ask_next(connection, quiz)
    assert asked.id == questions[1].id and "240 cap" not in asked.passage.text


async def test_a_conflict_stays_open_for_a_repeat_when_its_statement_is_mended_or_removed(library):
    await library.add("faq.md", "# FAQ\n\nEveryone may carry over 240 hours.")
    await disputed(library)
    receipt = await library.add("leave.md", POLICY.replace("maximum of 240", "maximum of 300"))
    await release_losers(library.db, OLD, receipt.changed)
    assert {conflict.old.passage.label for conflict in await still_open(library)} == {"FAQ", "Leave › Use or Lose"}
    await library.remove("leave.md")
    assert {conflict.old.passage.label for conflict in await still_open(library)} == {"FAQ"}


async def test_a_choice_of_release_1_hides_the_whole_passage_until_it_is_undone(library):
    conflict = await disputed(library)
    await keep(library, conflict, "new")
    await library.db.execute(
        "WITH old AS (UPDATE conflicts SET choices = 0 RETURNING *) "
        "INSERT INTO superseded (document_id, hash, by_document_id, conflict_id) "
        "SELECT document_id, hash, new_document, id FROM old, conflict_places WHERE superseded AND number = 0"
    )
    assert "accrue" not in await read(library)
    await undo(library, conflict, choice=0)
    assert "accrue" in await read(library) and len(await still_open(library)) == 1


async def test_the_local_judge_leaves_the_same_figure_where_the_subject_is_another(library):
    mixed = "Staff accrue 4 hours per pay period, and can carry over a maximum of 240 annual leave hours."
    await library.add("leave.md", POLICY)
    await library.add("faq.md", f"# FAQ\n\n{mixed}")
    memo = "You can carry over a maximum of 300 annual leave hours, from one leave year to the next."
    await library.add("memo.md", f"# People Ops update\n\n{memo}")
    judge = await library.services.engine.judge()
    await keep(library, await dispute(library, "maximum of 300", "240 hours of annual", judge), "new")
    assert "240 hours of advanced sick leave" in await read(library)
    assert await read(library, "FAQ") == "Staff accrue 4 hours per pay period [⋯]."
    receipt = await library.add(
        "memo.md", "# People Ops update\n\nYou can request up to 300 hours of advanced sick leave."
    )
    assert await release_losers(library.db, judge, receipt.changed)


@pytest.mark.parametrize(
    ("policy", "memo", "places"),
    [
        (
            "## Annual leave\n\nYou get 25 days a year.\n\n## Sick leave\n\nYou get 25 days a year.",
            "Annual leave is now 30 days a year.",
            ["You get 25 days a year."],
        ),
        (
            "Staff get 25 days of annual leave. Contractors get 25 days of annual leave.\n\n"
            "## FAQ\n\nEmployees get 25 days of annual leave.",
            "Staff get 30 days of annual leave.",
            ["Staff get 25 days of annual leave.", "Employees get 25 days of annual leave."],
        ),
    ],
)
async def test_the_same_words_for_another_case_are_no_repeat(library, policy, memo, places):
    await library.add("leave.md", f"# Leave\n\n{policy}")
    await library.add("memo.md", f"# Memo\n\n{memo}")
    await dispute(library, "30 days", places[0], await library.services.engine.judge())
    [conflict] = await still_open(library)
    assert [place.statement for place in conflict.old.places] == places
