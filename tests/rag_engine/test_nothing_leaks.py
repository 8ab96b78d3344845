"""Random documents and readers, on every path by which the engine reads."""

from random import Random

import pytest

from ingestion.sync.records import list_sources
from rag_engine.audience import Identity, Viewer
from rag_engine.knowledge.answers import history, load_record, open_reviews
from rag_engine.knowledge.documents import document_text, find_documents, list_documents
from tests.library import EVERYTHING
from tests.planted import plant, prompts, pry, revealed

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
