"""`vouch report`."""

import csv
import io

from lxml import html

from bot.cli.report import gather
from rag_engine.answer import Answer, Usage
from rag_engine.audience import Identity
from rag_engine.knowledge.answers import save_answer
from rag_engine.knowledge.reviews import set_feedback
from rag_engine.reports.page import as_html
from rag_engine.reports.spreadsheet import as_csv
from tests.support.library import EVERYTHING

ADA = Identity(platform="slack", tenant="T1", id="U0ADA")


async def record(library, question, *, private=False, days_ago=0, helpful=None, **fields):
    """Stores an answer with these fields, or without any the one that Vouch gives."""
    answer = (
        Answer(question=question, standalone=question, text="A", **fields) if fields else await library.ask(question)
    )
    async with library.db.transaction() as connection:
        await save_answer(connection, answer, EVERYTHING, "thread", ADA)
        await connection.execute(
            "UPDATE answers SET private = %s, created_at = now() - make_interval(days => %s) WHERE id = %s",
            [private, days_ago, answer.id],
        )
        if helpful is not None:
            await set_feedback(connection, answer.id, ADA, helpful=helpful, given=True)


async def report(library, days=30):
    settings = library.services.settings
    activity, summary = await gather(library.services.db, settings.search, settings.prices, days)
    return summary, as_html(summary), as_csv(activity, summary.prices)


async def test_the_figures_cover_the_period_and_leave_out_small_talk(library):
    usage = Usage(input_tokens=100_000, output_tokens=10_000, seconds=4)
    await record(library, "One", status="answered", usage=usage, helpful=True, days_ago=2)
    await record(library, "Two", status="verified", usage=Usage(seconds=1), private=True)
    await record(library, "Three", status="needs_review", usage=Usage(seconds=2), helpful=False)
    await record(library, "Four", status="not_found", usage=Usage(seconds=3))
    await record(library, "Hello", status="chitchat")
    await record(library, "Long ago", status="answered", days_ago=100)
    summary, page, _ = await report(library, days=3)
    assert summary.rates == {"answered": 0.5, "reviewed": 0.25, "not_found": 0.25, "other": 0}
    assert [period.questions for period in summary.periods] == [1, 0, 3]
    assert (summary.likes, summary.dislikes, summary.median_seconds, summary.p95_seconds) == (1, 1, 2, 4)
    assert summary.reviews == {"open": 1} and summary.estimated_cost == 0.3 and "$0.30" in page
    year, _, _ = await report(library, days=365)
    assert year.days_per_period == 7 and sum(period.questions for period in year.periods) == 5


async def test_unanswered_questions_become_topics(library):
    parking = ["Where can I park my car?", "Is there parking at the office?", "How do I get a parking permit?"]
    payday = ["When is my salary paid?", "On which day do we get our salary?"]
    for question in [*parking, *payday, "Who orders new chairs?", parking[0]]:
        await record(library, question, status="not_found")
    summary, _, _ = await report(library)
    found = [(topic.count, {topic.question, *topic.others}) for topic in summary.topics]
    assert found == [(4, set(parking)), (2, set(payday)), (1, {"Who orders new chairs?"})]


async def test_a_question_that_has_been_answered_since_is_no_topic(library):
    await record(library, "Where can I park?", status="not_found", days_ago=2)
    await record(library, "When is payday?", status="answered", days_ago=2)
    await record(library, "where can I park", status="answered")
    await record(library, "When is payday?", status="not_found")
    summary, _, _ = await report(library)
    assert [topic.question for topic in summary.topics] == ["When is payday?"] and summary.unanswered == 1


async def test_private_questions_and_documents_are_counted_but_never_shown(library):
    await library.add("/srv/files/leave.md", "# /srv/files/Leave\n\nStaff get 25 days of leave.")
    await library.add("plan.md", "# Zanzibar merger\n\nThe Zanzibar merger closes in May.", "channel:C1")
    await record(library, "When does the Zanzibar merger close?", helpful=False)
    await record(library, "How many days of leave do staff get?", private=True, helpful=False)
    await record(library, "Is my divorce covered?", status="not_found", private=True)
    for _ in ("as it is", "with the document removed"):
        summary, page, rows = await report(library)
        shown = (page + rows.decode() + summary.model_dump_json()).lower()
        assert [word for word in ("zanzibar", "divorce", "days of leave", "/srv", "u0ada") if word in shown] == []
        assert (summary.questions, summary.withheld, summary.dislikes) == (3, 3, 2) and b"Leave" not in rows
        assert [(one.title, one.dislikes) for one in summary.most_disliked] == [("Leave", 1)]
        if summary.outcomes["other"] == 0:
            await library.remove("plan.md")


async def test_a_question_stays_text_on_the_page_and_in_a_spreadsheet(library):
    markup = '<script>alert(1)</script><img src="x"> {{ 7 * 7 }}'
    for question in [markup, "=1+1", "\t@SUM(A1)", "Größe;-2+3", "连休几天？"]:
        await record(library, question, status="not_found")
    _, page, rows = await report(library)
    tree = html.fromstring(page)
    assert markup in tree.text_content() and tree.xpath("//script | //*[@src or @href]") == []
    assert rows.startswith(b"\xef\xbb\xbf")
    cells = [row["question"] for row in csv.DictReader(io.StringIO(rows.decode("utf-8-sig")))]
    assert cells == [markup, "'=1+1", "'@SUM(A1)", "Größe;'-2+3", "连休几天？"]


def test_the_command_works_before_any_question_and_names_a_bad_path(vouch_here, tmp_path):
    done = vouch_here("report", "--out", tmp_path / "r.html", "--csv", tmp_path / "r.csv", "--json")
    assert done.json["questions"] == 0 and done.json["rates"]["answered"] is None
    assert "No questions in this period" in (tmp_path / "r.html").read_text("utf-8")
    assert len((tmp_path / "r.csv").read_bytes().splitlines()) == 1
    failed = vouch_here("report", "--out", tmp_path / "missing" / "r.html")
    assert failed.status == 1 and "cannot be written" in failed.err
