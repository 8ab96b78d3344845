import asyncio

from psycopg import sql

from rag_engine.answer import Answer, Citation
from rag_engine.audience import Identity, Viewer
from rag_engine.knowledge.answers import ERASED, history, load_record, open_reviews, record_as_given, save_answer
from rag_engine.knowledge.documents import document_text, find_documents, list_documents
from rag_engine.knowledge.evidence import Documents
from rag_engine.knowledge.reviews import decide, set_feedback
from tests.support.library import EVERYTHING

ADA = Identity(platform="slack", tenant="T1", id="U1")


async def save(library, viewer=EVERYTHING, conversation="thread", **fields):
    answer = Answer(**{"question": "Q", "standalone": "Q", "status": "answered", "text": "A"} | fields)
    async with library.db.transaction() as connection:
        await save_answer(connection, answer, viewer, conversation)
    return answer


async def verdict(library, answer, state, revision=None):
    async with library.db.transaction() as connection:
        return await decide(connection, answer.id, state, ADA, revision)


async def tables_holding(library, word):
    query = sql.SQL("SELECT 1 AS found FROM {} t WHERE t::text ILIKE %s")
    tables = await library.column("SELECT tablename FROM pg_tables WHERE schemaname = 'vouch'")
    return {name for name in tables if await library.column(query.format(sql.Identifier(name)), f"%{word}%")}


async def test_a_removed_document_is_left_in_no_table(library):
    await library.add("leave.md", "Staff get 25 days of leave.")
    await library.add("zanzibar.md", "# Zanzibar\n## Zanzibar trip\nThe offsite is held in Zanzibar in May.")
    old = await library.answered("Where is the offsite held?", conversation="thread")
    await verdict(library, old, "revised", "In Zanzibar.")
    await library.add("zanzibar.md", "# Zanzibar\nThe offsite is held in Zanzibar in June.", place="Zanzibar")
    await library.answered("Where is the offsite held?")
    kept = await library.answered("How many days of leave do staff get?")
    holding = {"documents", "versions", "contents", "passages", "passage_terms", "answers", "citations", "reviews"}
    assert await tables_holding(library, "zanzibar") == holding | {"entities", "mentions"}
    await library.remove("zanzibar.md")
    assert await tables_holding(library, "zanzibar") == set()
    assert await library.column("SELECT count(*) FROM vectors") == [1]
    assert (await load_record(library.db, EVERYTHING, old.id)).answer.text == ERASED
    assert (await load_record(library.db, EVERYTHING, kept.id)).answer.citations == kept.citations


async def test_an_answer_whose_document_was_removed_meanwhile_is_stored_erased(library):
    await library.add("a.md", "The offsite is held in Zanzibar.")
    answer = await library.ask("Where is the offsite held?")
    assert "Zanzibar" in answer.text
    await library.remove("a.md")
    await save(library, **dict(answer))
    assert await tables_holding(library, "zanzibar") == set()


async def test_history_is_the_last_ten_turns_of_that_conversation(library):
    for n in range(12):
        await save(library, question=f"Q{n}")
    await save(library, conversation="another")
    await save(library, status="chitchat")
    assert [turn.question for turn in await history(library.db, EVERYTHING, "thread")] == [
        f"Q{n}" for n in range(2, 12)
    ]


async def test_history_follows_verdicts(library):
    for state in ("approved", "revised", "rejected", "superseded"):
        answer = await save(library, status="needs_review")
        await verdict(library, answer, state, "Better" if state == "revised" else None)
    assert [turn.answer for turn in await history(library.db, EVERYTHING, "thread")] == ["A", "Better", ""]


async def test_narrowing_a_document_hides_it_and_all_that_drew_on_it(library):
    db, company = library.db, Viewer.company()
    await library.add("pay.md", "Directors earn 200,000 EUR.")
    [document] = await list_documents(db, company)
    draft = await save(library, company, status="needs_review", evidence={document.id})
    await save(library, company, text="Nothing secret")

    async def seen(viewer):
        return [
            await find_documents(db, viewer, "pay.md"),
            await document_text(db, viewer, document.id),
            await load_record(db, viewer, draft.id),
            await open_reviews(db, viewer),
            (await history(db, viewer, "thread"))[1:],
        ]

    assert all(await seen(company)) and await record_as_given(db, draft.id)
    await library.add("pay.md", "Directors earn 200,000 EUR.", "user:U1")
    assert not any(await seen(company)) and not await record_as_given(db, draft.id)
    assert all(await seen(company.including("user", ADA)))


async def test_of_verdicts_given_at_once_one_counts(library):
    draft, states = await save(library, status="needs_review"), ["approved", "rejected", "superseded"]
    won = await asyncio.gather(*(verdict(library, draft, state) for state in states))
    record = await load_record(library.db, EVERYTHING, draft.id)
    assert won.count(True) == 1 and (record.review, record.decided_by) == (states[won.index(True)], ADA)


async def test_an_edit_elsewhere_is_no_change_of_evidence_even_if_it_moves_the_passages(library):
    text = " ".join(f"Grade {n} gets {20 + n} days of leave." for n in range(25))
    await library.add("a.md", text)
    [passage] = await library.search("leave")
    record = await load_record(library.db, EVERYTHING, (await save(library, citations=[Citation.of(passage, text)])).id)
    await library.add("a.md", "This is a new introduction. " * 15 + text)
    assert not await evidence_changed(library.db, record)
    await library.add("a.md", text.replace("25 days", "26 days"))
    assert await evidence_changed(library.db, record)


async def test_feedback_counts_once_and_can_be_taken_back(library):
    answer = await save(library)
    async with library.db.transaction() as connection:
        for helpful, given in [(True, True), (True, True), (False, True), (False, False)]:
            await set_feedback(connection, answer.id, ADA, helpful=helpful, given=given)
    assert await library.column("SELECT helpful FROM feedback") == [True]


async def evidence_changed(db, record):
    async with db.transaction() as connection:
        return await Documents(connection).changed(record.answer.citations)
