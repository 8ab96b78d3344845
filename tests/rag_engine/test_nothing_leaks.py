"""Random documents and readers, on every path by which the engine reads."""

from contextlib import suppress
from datetime import date
from random import Random

import pytest

from ingestion.sync.records import list_sources
from rag_engine.audience import Identity, Viewer
from rag_engine.knowledge.answers import history, load_record, open_reviews
from rag_engine.knowledge.documents import document_text, find_documents, list_documents
from rag_engine.knowledge.graph.profiles import profile_of
from rag_engine.knowledge.scope import Scope
from rag_engine.language.dates import end_of
from rag_engine.quiz.quizmaster import NothingToAsk, Quizmaster
from rag_engine.quiz.records import Progress
from tests.fakes.claude.roles import EXTRACTOR, PLANNER, given, plan
from tests.support.company import extract_all, fact
from tests.support.library import EVERYTHING
from tests.support.planted import plant, prompts, pry, pry_into_the_graph, revealed

# Ids that are prefixes of each other, or the same on two platforms or for two kinds.
AUDIENCES = ["company", "channel:C1", "channel:C12", "channel:teams:C1", "user:C1", "user:U1", "user:teams:U1"]


def viewer_with(grants):
    viewer = Viewer.company() if "company" in grants else Viewer()
    for grant in grants - {"company"}:
        kind, *platform, native = grant.split(":")
        viewer = viewer.including(kind, Identity(platform=[*platform, "slack"][0], tenant="T1", id=native))
    return viewer


@pytest.fixture(autouse=True)
def _every_answer_is_a_review(monkeypatch):
    monkeypatch.setenv("VOUCH_REVIEW_MODE", "strict")


@pytest.mark.parametrize("seed", range(2))
async def test_a_reader_gets_their_own_documents_and_no_trace_of_others(claude, library, seed):
    random, db, answers = Random(seed), library.db, []
    documents = plant(random, random.choices(AUDIENCES, k=6))
    for document in documents:
        await document.add_to(library)
    ids = {document.title: document.id for document in await list_documents(db, EVERYTHING)}

    async def read_as(grants, wanted):
        viewer, allowed = viewer_with(grants), {document for document in documents if document.audience in grants}

        def shows(*shown):
            return revealed(documents, *shown)

        assert shows(await list_documents(db, viewer), await list_sources(db, viewer)) == allowed
        for document in documents:
            assert shows(await find_documents(db, viewer, document.title)) == {document} & allowed
            assert shows(await document_text(db, viewer, ids[document.title])) == {document} & allowed
        await library.search(wanted.question, top_k=20)  # Leaves everything in the cache.
        assert shows(await library.search(wanted.question, viewer, 20)) == allowed

        # Everyone talks in one thread, so each reader meets what was written for the others.
        earlier = await history(db, viewer, "thread")
        records = [await load_record(db, viewer, answer.id) for answer in answers]
        assert shows(earlier, records, await open_reviews(db, viewer)) <= allowed

        quoted = await library.ask(wanted.question, viewer, quote=True)
        assert shows(quoted) <= allowed and (wanted.code in quoted.text) == (wanted in allowed)
        for pried in ([], [wanted]):
            pry(claude, pried)
            streamed = []
            answer = await library.answered(wanted.question, viewer, "thread", history=earlier, on_text=streamed.append)
            answers.append(answer)
            assert {wanted} & allowed <= shows(prompts(claude)) <= allowed
            assert shows(answer, streamed) <= allowed
            kept = shows(answer.text, answer.citations)
            assert bool(kept) >= (wanted in allowed)
            assert kept <= shows(await load_record(db, viewer, answer.id))
            assert shows(answer.text) <= shows(await history(db, viewer, "thread"))

    for _ in range(2):
        wanted = random.choice(documents)
        grants = {wanted.audience, *random.sample(AUDIENCES, 3)}
        await read_as(grants, wanted)
        await read_as(grants - {wanted.audience}, wanted)
    wanted.audience = random.choice(sorted(set(AUDIENCES) - grants))
    await wanted.add_to(library)
    await read_as(grants, wanted)


@pytest.mark.parametrize("seed", range(1))
async def test_the_graph_old_versions_topics_and_quizzes_are_as_if_hidden_documents_did_not_exist(
    claude, library, seed
):
    random, db, engine = Random(seed), library.db, library.services.engine
    audiences = random.sample(AUDIENCES, 5)
    documents = plant(random, audiences)
    (wanted, other), hidden = documents[:2], documents[2:]
    viewer, allowed, then = viewer_with(set(audiences[:2])), {wanted, other}, end_of(date(2021, 1, 1))
    # Links cross audiences both ways, and the newest fact about the head office is a hidden one.
    for day, (document, linked) in enumerate(zip(documents, [*hidden, wanted, other], strict=True), 1):
        await document.add_versions_to(library, day, linked)

    def shows(*shown):
        return revealed(documents, *shown)

    def extracting(request):
        [document] = shows(given(request))  # No prompt mixes documents.
        relations = ("is led by", document.relation)
        numbers = [passage["number"] for passage in given(request)["passages"]]
        return {"facts": [fact("Head Office", r, document.alias, passage=n) for r in relations for n in numbers]}

    claude.on(EXTRACTOR, extracting)
    claude.on("You are the examiner of Vouch", {"questions": []})
    assert await extract_all(library.services) == 20

    async def quiz(reader, topic):
        with suppress(NothingToAsk):
            master = Quizmaster(engine, Progress(db, "learner", reader), await engine.claude())
            return [(question.text, question.answer, question.passage) for question in await master.set_quiz(topic)]

    async def seen_by(reader):
        seen = {"office": await profile_of(db, Scope(reader), "Head Office")}
        for document in (wanted, hidden[0]):
            for name in (document.title, document.alias, document.anchor):
                seen[name] = await profile_of(db, Scope(reader), name)
            seen["quiz", document] = await quiz(reader, document.room)
            for layer, as_of in (("local", None), ("local", then), ("hybrid", None), ("global", then)):
                hits = await engine.search(f"{document.room} {document.alias}", reader, 20, as_of=as_of, layer=layer)
                seen[layer, as_of, document] = [(hit.passage, hit.via, round(hit.score, 2)) for hit in hits]
        for question in questions:
            answer = await library.ask(question, reader, quote=True)
            seen[question] = answer.text, answer.citations, answer.evidence
        return seen

    questions = ["What are the main topics?"]
    for document in (wanted, hidden[0]):
        questions += [f"What was the code for the {document.room} in 2021?", f"What changed about the {document.room}?"]
    everything = await seen_by(EVERYTHING)  # Leaves it all in the caches.
    assert shows(everything["office"].aliases) == shows(everything["office"].facts) == set(documents)
    assert all(hidden[0].old_code in everything[question][0] for question in questions[3:])
    prompts(claude)
    seen = await seen_by(viewer)
    assert shows(list(seen.values()), prompts(claude)) == allowed
    assert shows(seen["office"].aliases) == shows(seen["office"].facts) == shows(seen[questions[0]]) == allowed
    assert all(wanted.old_code in seen[question][0] for question in questions[1:3]) and seen["quiz", wanted]

    async def ask_claude(reader, question):
        answer = await library.answered(question, reader)
        sent, drawn_on = prompts(claude), {d for d in documents if ids[d.title] in answer.evidence}
        # Or removing a document would leave an answer that drew on it. The tags are the planner's menu.
        assert {d for d in documents if any(s in sent for s in d.secrets if s != d.tag)} <= drawn_on
        return shows(answer, sent)

    ids = {document.title: document.id for document in await list_documents(db, EVERYTHING)}
    for question in questions:
        claude.on(PLANNER, plan(layer="global" if question == questions[0] else "local"))
        assert set() < await ask_claude(viewer, question) <= allowed
    pry_into_the_graph(claude, [wanted, hidden[0]])
    assert await ask_claude(viewer, wanted.question) == allowed
    assert await ask_claude(EVERYTHING, wanted.question) == set(documents)
    await library.answered(questions[0], quote=True)

    async def stored():
        tables = await library.column("SELECT tablename FROM pg_tables WHERE schemaname = 'vouch'")
        return {table: shows(await library.column(f"SELECT t::text FROM {table} t")) for table in tables}

    before = await stored()
    assert all(before[table] == set(documents) for table in ("entities", "mentions", "aliases", "facts", "answers"))
    for document in hidden:
        await library.remove(f"{document.title}.md")
    assert set().union(*(await stored()).values()) == allowed
    assert await seen_by(viewer) == seen
