import itertools
from datetime import date, timedelta

import pytest

from bot.chat.features.reviews import verdicts
from rag_engine.audience import Viewer
from rag_engine.knowledge.answers import history, load_record
from rag_engine.knowledge.differences import differences, lines_of
from rag_engine.knowledge.documents import list_documents
from rag_engine.knowledge.verified import verify
from rag_engine.language.dates import end_of, today
from tests.fakes.claude.replies import cite, say
from tests.fakes.claude.roles import PLANNER, WRITER, plan
from tests.support.library import EVERYTHING

RATE = "What is the mileage rate?"
CHANGED = "What changed in the travel policy?"
OLD, NEW = date(2024, 1, 1), date(2025, 7, 1)


def travel(cents, effective=None, more=""):
    front = f"---\neffective: {effective}\n---\n" if effective else ""
    return (
        f"{front}# Travel policy\n## Driving\nThe mileage rate is {cents} cents per mile.\n"
        f"## Trains\nBook trains in second class. {more}"
    )


async def two_versions(library, audience=None):
    await library.add("travel.md", travel(40, OLD), audience)
    await library.add("travel.md", travel(45, NEW, "Night trains need approval."))


async def rate_on(library, day=None):
    hits = await library.services.engine.search(RATE, EVERYTHING, as_of=day and end_of(day))
    return [int(hit.passage.text.split()[4]) for hit in hits if "mileage" in hit.passage.text]


async def test_versions_find_their_place_in_whatever_order_they_arrive(library):
    rates = {OLD: 40, NEW: 45, today() + timedelta(30): 50}
    for order in itertools.permutations(rates):
        for day in order:
            await library.add("travel.md", travel(rates[day]), effective=day)
        assert await rate_on(library) == [45] and await rate_on(library, OLD - timedelta(1)) == []
        assert [await rate_on(library, day) for day in rates] == [[40], [45], [50]]
        await library.remove("travel.md")


async def test_the_same_date_corrects_and_the_same_file_is_unchanged(library):
    await library.add("travel.md", travel(45, NEW))
    late = await library.add("travel.md", travel(40, OLD))
    assert late.warnings == [
        "This version is history: a later one is in force from 2025-07-01. To replace that, use its date."
    ]
    for again in (travel(40, OLD), travel(45, NEW)):
        assert (await library.add("travel.md", again)).status == "unchanged"
    assert await rate_on(library, OLD) == [40]
    await library.add("travel.md", travel(41, OLD))
    assert await rate_on(library, OLD) == [41] and await rate_on(library) == [45]
    assert (await library.add("travel.md", travel(41, OLD), effective=date(2023, 1, 1))).status == "updated"
    assert await rate_on(library, date(2023, 6, 1)) == [41]


async def test_a_version_dated_today_replaces_this_mornings_and_a_future_one_stays_future(library):
    await library.add("travel.md", travel(40))
    await library.add("travel.md", travel(45), effective=today())
    coming = await library.add("travel.md", travel(50), effective=today() + timedelta(1))
    assert "not in force until" in coming.warnings[0]
    assert (await library.add("travel.md", travel(50))).status == "unchanged"
    assert await rate_on(library) == [45]
    await library.add("travel.md", travel(46))
    assert await rate_on(library) == [46] and await rate_on(library, today() + timedelta(1)) == [50]


@pytest.mark.parametrize("bad", ["soon", "2025-02-30", "03/04/2025", "0001-01-01"])
async def test_a_bad_date_is_refused_unless_the_flag_overrules_it(library, bad):
    receipt = await library.add("travel.md", travel(40, bad))
    assert receipt.status == "failed" and bad in receipt.reason and "YYYY-MM-DD" in receipt.reason
    assert (await library.add("travel.md", travel(40, bad), effective=today() + timedelta(9))).status == "added"
    assert len(await list_documents(library.db, EVERYTHING)) == 1 and await rate_on(library) == []


async def test_when_the_day_comes_the_cache_and_the_verified_answer_give_way(library):
    await library.add("travel.md", travel(45, NEW))
    async with library.db.transaction() as connection:
        await verify(connection, RATE, await library.ask(RATE), "company", None, None)
    await library.add("travel.md", travel(50, today() + timedelta(1)))
    assert (await library.ask(RATE)).status == "verified" and await rate_on(library) == [45]
    assert "50 cents" in (await library.ask("What will the mileage rate be tomorrow?")).text
    await library.a_day_passes()
    answer = await library.ask(RATE)
    assert answer.status != "verified" and "50 cents" in answer.text and await rate_on(library) == [50]


async def test_a_date_in_the_question_or_a_follow_up_picks_the_version(library):
    await two_versions(library)
    async with library.db.transaction() as connection:
        await verify(connection, "What was the mileage rate?", await library.ask(RATE), "company", None, None)
    answer = await library.answered("What was the mileage rate in March 2025?", conversation="c")
    assert answer.text.startswith("As of 2025-03-31:") and "40 cents" in answer.text and "45" not in answer.text
    assert answer.status == "answered" and "March 2025" in answer.standalone
    later = await library.ask("And in August 2025?", history=await history(library.db, EVERYTHING, "c"))
    assert later.text.startswith("As of 2025-08-31:") and "45 cents" in later.text


async def test_a_date_before_the_library_falls_back_to_today_and_says_so(library):
    await two_versions(library)
    answer = await library.ask("What was the mileage rate in 2019?")
    assert "45 cents" in answer.text and "nothing on this from 2019-12-31" in answer.text and not answer.as_of
    forced = await library.ask(RATE, as_of=end_of(date(2019, 12, 31)))
    assert forced.status == "not_found" and "As of 2019-12-31" in forced.text


async def test_a_date_that_picks_no_version_is_told_which_one_answered(library):
    note = "This is from the version in force since 2025-07-01."
    vague = ["What was the previous mileage rate?", "What was the 2024 mileage rate?", "mileage rate March 2025"]
    await library.add("travel.md", travel(45, NEW))
    assert note not in (await library.ask(vague[0])).text  # There is no other to mistake it for.
    await library.add("travel.md", travel(40, OLD))
    for question in vague:
        answer = await library.ask(question)
        assert answer.text.startswith(note) and "45 cents" in answer.text
    assert note not in (await library.ask(RATE)).text


async def test_a_topic_is_followed_back_to_its_last_change(library):
    await two_versions(library)
    await library.add("travel.md", travel(45, "2025-09-01"))
    for question in ("Has the mileage rate ever changed?", "When did the mileage rate change?"):
        text = (await library.ask(question)).text
        assert "the version of 2025-07-01" in text and "40 cents" in text and "Night" not in text
    assert "40 cents" not in (await library.ask("Has the mileage rate changed since August 2025?")).text


async def test_two_versions_of_one_day_are_told_apart(library):
    await library.add("travel.md", travel(40))
    await library.add("travel.md", travel(45))
    assert "differs from an earlier one of that day [1]" in (await library.ask(CHANGED)).text


async def test_a_later_report_about_that_year_is_the_answer(library):
    await library.add("2023.md", "# Results\nRevenue in 2023 was 3 million euros.", effective=OLD)
    await library.add("2024.md", "# Results\nRevenue in 2024 was 5 million euros.", effective=NEW)
    answer = await library.ask("What was the revenue in 2024?")
    assert (
        answer.text.endswith("Quoting from the documents.")
        and "5 million" in answer.citations[0].quote
        and not answer.as_of
    )


async def test_the_planner_finds_a_date_in_any_language(claude, library):
    await two_versions(library)
    claude.on(PLANNER, plan(as_of="2025-03-31"))
    answer = await library.ask("Wie hoch war die mileage rate im vorletzten Frühling?")
    assert answer.text.startswith("Stand 2025-03-31:") and "40 cents" in answer.text
    assert answer.citations[0].title == "Travel policy (as of 2025-03-31)"


async def test_what_changed_cites_both_versions_and_can_be_approved(library):
    await two_versions(library)
    await library.add("leave.md", "# Leave policy\nStaff get 25 days of leave.")
    answer = await library.answered(CHANGED)
    assert answer.text == (
        "Travel policy: the version of 2025-07-01 [2] differs from that of 2024-01-01 [1].\n\n"
        "Driving\nBefore: “The mileage rate is 40 cents per mile.” [1]\n"
        "After: “The mileage rate is 45 cents per mile.” [2]\n\n"
        "Trains\nAdded: “Night trains need approval.” [3]"
    )
    record = await load_record(library.db, EVERYTHING, answer.id)
    assert (await verdicts.weigh(library.services, record, "approve")).state == "approved"
    topical = await library.ask("Has the mileage rate changed?")
    assert "40 cents" in topical.text and "Night" not in topical.text
    assert "40 cents" in (await library.ask("What changed since July 2025?")).text
    assert "no change in that period" in (await library.ask("What changed in travel since August 2025?")).text
    assert "only one version of Leave policy" in (await library.ask("What changed in the leave policy?")).text


async def test_release_notes_answer_for_themselves(library):
    await library.add("acme.md", "# Acme release notes\nAcme changed its export format to CSV.")
    assert "export format" in (await library.ask("What changed in Acme?")).text


async def test_the_writer_gets_only_what_differs_under_both_dates(claude, library):
    await two_versions(library)
    assert "Before: " in (await library.ask(CHANGED)).text  # Unscripted, the stand-in cites one side only.
    claude.on(WRITER, say(cite("It was 40 cents", "40 cents"), cite(", and is 45 from 1 July 2025.", "45 cents")))
    answer = await library.ask(CHANGED)
    assert answer.text == "It was 40 cents [1], and is 45 from 1 July 2025. [2]"
    request = claude.asked(WRITER)[-1]
    sent = str(request.body)
    assert "earlier version of 2024-01-01" in sent and "later version of 2025-07-01" in sent
    assert "second class" not in sent
    assert len({citation.version_id for citation in answer.citations}) == 2


async def test_old_versions_and_differences_stay_with_the_audience(library):
    await two_versions(library, "company")
    await library.add("travel.md", travel(45, NEW, "Night trains need approval."), "channel:C1")
    outsider = Viewer.company()
    for question in (CHANGED, "What changed?", "Has the mileage rate changed?", "What was the mileage rate in 2024?"):
        assert "40 cents" in (await library.ask(question)).text
        answer = await library.ask(question, outsider)
        assert answer.status == "not_found" and not answer.evidence
        assert not any(secret in answer.model_dump_json() for secret in ("cents", "Travel", "2025-07-01"))
    assert await library.services.engine.search(RATE, outsider, as_of=end_of(OLD)) == []


def changes(old, new):
    lines = (lines_of([{"headings": [h], "text": t, "page": None} for h, t in side.items()]) for side in (old, new))
    return [(d.old and d.old.unit.text, d.new and d.new.unit.text) for d in differences(*lines)]


def test_formatting_order_and_a_renamed_heading_are_no_change():
    assert changes({"Rules": "Book early. Keep receipts."}, {"Our rules": "1. keep  receipts\n2. Book early!"}) == []


def test_figures_that_swap_headings_are_a_change():
    old, new = {"Staff": "25 days.", "Interns": "10 days."}, {"Staff": "10 days.", "Interns": "25 days."}
    assert len(changes(old, new)) == 2
