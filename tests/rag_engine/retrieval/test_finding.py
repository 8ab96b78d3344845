import random

import numpy as np
import pytest
from pgvector import HalfVector
from psycopg import sql

from rag_engine.audience import Viewer, parse_audience
from rag_engine.errors import VouchError
from rag_engine.knowledge.scope import Scope
from rag_engine.knowledge.vector_index import serving_index
from rag_engine.retrieval import bm25, candidates
from rag_engine.settings import DEFAULT_EMBEDDER

# The passages of 1,000 documents, ten each; only the first is the company's.
CROWD = """
INSERT INTO documents (origin, source, audience)
SELECT 'terminal', n, CASE n WHEN 1 THEN 'company' ELSE 'channel:slack::C1' END FROM generate_series(1, 1000) n;
INSERT INTO versions (document_id, hash, title, passage_count, term_count, effective_at)
SELECT id, '', source, 10, 10, now() FROM documents;
INSERT INTO passages (version_id, position, headings, text, hash)
SELECT id, n, '{}', 'Filler', int8send(id * 10 + n) FROM versions, generate_series(0, 9) n;
INSERT INTO passage_terms SELECT id, version_id, 1,
    CASE WHEN id % 2 = 1 THEN '{filler}'::text[] END || CASE WHEN id < 30 THEN '{rare}'::text[] END || '{all}',
    '{1,1,1}'
FROM passages;
"""


async def test_an_error_code_finds_its_own_entry(library):
    codes = ["ERR-4021", "ERR-4012", "WARN-4012", "ERR-40120", "ERR-4013"]
    await library.add("a.md", "\n".join(f"## Fault\n{code} means that the sync has failed." for code in codes))
    for code in codes:
        assert (await library.search(f"what does {code.lower()} mean?"))[0].text.startswith(f"{code} ")


async def test_korean_and_chinese_questions_find_their_documents(library):
    documents = {
        "연차휴가 며칠인가요?": "직원의 연차휴가는 매년 25일입니다.",
        "출장비 정산 기한": "출장비는 귀국 후 30일 이내에 정산합니다.",
        "年假有多少天？": "员工每年享有二十五天带薪年假。",
        "怎么报销差旅费？": "差旅费须在三十天内凭发票报销。",
    }
    for n, text in enumerate(documents.values()):
        await library.add(f"{n}.md", text)
    assert {question: (await library.search(question))[0].text for question in documents} == documents


async def test_a_viewer_finds_all_that_they_may_read_and_nothing_else(library):
    chance = random.Random(0)
    audiences = ["company", "channel:C1", "channel:C11", "channel:teams:C1", "user:C1", "user:U1"]
    placed = {}
    for _ in range(25):
        name, audience = f"{chance.randrange(8)}.md", chance.choice(audiences)
        placed[name] = audience
        await library.add(name, f"Staff get {chance.randrange(3)} days of leave.", audience)
        allowed = chance.sample(audiences, chance.randint(0, 4))
        found = await library.search("leave", Viewer(frozenset(map(parse_audience, allowed))), top_k=50)
        assert sorted(p.source for p in found) == sorted(name for name in placed if placed[name] in allowed)


async def test_ten_thousand_passages_give_the_five_wanted_whether_few_or_many_are_readable(library):
    db, index = library.db, await serving_index(library.db, None)
    await db.execute(CROWD)
    rows = await db.all("SELECT p.id, p.hash, v.document_id FROM passages p JOIN versions v ON v.id = p.version_id")
    # Like real embeddings, these vary in few directions. In pure noise no neighbour is near.
    chance = np.random.default_rng(0)
    vectors = chance.normal(size=(len(rows), 4)) @ chance.normal(size=(4, index.embedder.dimensions))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    name = f"vectors_hnsw_{index.id}"
    async with db.transaction() as connection:
        # Building the index afterwards is several times faster than growing it.
        [definition] = await library.column("SELECT indexdef FROM pg_indexes WHERE indexname = %s", name)
        await connection.execute(f"DROP INDEX {name}")
        async with connection.cursor().copy("COPY vectors FROM STDIN") as copy:
            for row, vector in zip(rows, vectors, strict=True):
                await copy.write_row([row["document_id"], row["hash"], index.id, HalfVector(vector)])
        await connection.execute(f"{definition}; ANALYZE")

    for query in ("filler", "no word in common"):
        assert [p.source for p in await library.search(query, Viewer.company(), top_k=5)] == ["1"] * 5

    scope = Scope(Viewer(frozenset({parse_audience("channel:C1")})))
    hidden = set(await library.column("SELECT id FROM documents WHERE audience = 'company'"))
    target = next(vector for row, vector in zip(rows, vectors, strict=True) if row["document_id"] in hidden)
    found = await candidates.find_candidates(db, index, scope, {}, target, 50)
    nearest = [rows[n]["id"] for n in np.argsort(-vectors @ target) if rows[n]["document_id"] not in hidden]
    assert len(found.found) == 50 and not hidden & {c.passage.document_id for c in found.found}
    assert set(nearest[:20]) <= {c.passage.id for c in found.found}

    query = sql.SQL("EXPLAIN " + candidates._NEAREST_INDEXED).format(index=index.id, type=index.type, limit=50)
    plan = await db.all(query, scope.parameters | {"vector": HalfVector(target)})
    assert f"Index Scan using {name}" in str(plan)


async def test_another_embedder_is_refused_and_the_index_is_kept(library):
    await library.add("a.md", "Staff get 25 days.")
    with pytest.raises(VouchError, match=f"{DEFAULT_EMBEDDER}.*VOUCH_EMBEDDING_MODEL.*all-MiniLM-L6-v2"):
        await serving_index(library.db, "sentence-transformers/all-MiniLM-L6-v2")
    assert len(await library.search("days")) == 1


async def test_a_word_too_common_to_read_whole_still_adds_to_the_scores(library, monkeypatch):
    index, db = await serving_index(library.db, None), library.db
    await db.execute(CROWD)
    vector, scope = np.ones(index.embedder.dimensions, np.float32), Scope(Viewer.everything())

    async def scores(budget):
        monkeypatch.setattr(bm25, "_BUDGET", budget)
        found = await candidates.find_candidates(db, index, scope, {"filler": 1, "rare": 1}, vector, 20)
        return {one.passage.id: one.bm25 for one in found.found}

    pruned, whole = await scores(1000), await scores(10**6)
    assert len(set(pruned.values())) == 2 and pruned == pytest.approx(whole, rel=0.01)


async def test_common_words_alone_find_passages_and_a_narrow_reader_gets_exact_scores(library, monkeypatch):
    await library.db.execute(CROWD)
    monkeypatch.setattr(bm25, "_BUDGET", 1000)
    async with library.db.transaction() as connection:
        wide = await bm25.match(connection, Scope(Viewer.everything()).parameters, {"filler": 1, "all": 1}, 5)
        narrow = await bm25.match(connection, Scope(Viewer.company()).parameters, {"filler": 1, "all": 1}, 5)
    assert wide.shortlist and all(passage % 2 for passage in wide.shortlist)
    assert narrow.counts["all"] == 10 and len(narrow.shortlist) == 5


async def test_a_reader_of_many_versions_gets_nearly_the_scores_of_a_listing_and_nothing_hidden(library, monkeypatch):
    await library.db.execute(CROWD)
    await library.db.execute(
        "UPDATE passage_terms SET terms = '{secret}' WHERE version_id = (SELECT id FROM versions WHERE title = '1')"
    )
    scope = Scope(Viewer(frozenset({parse_audience("channel:C1")}))).parameters
    found = []
    for many in (10**6, 500):
        monkeypatch.setattr(bm25, "_MANY_VERSIONS", many)
        async with library.db.searching() as connection:
            found.append(await bm25.match(connection, scope, {"filler": 1, "rare": 1, "secret": 1}, 20))
    listed, sampled = found
    assert sampled.counts["rare"] == listed.counts["rare"] and "secret" not in sampled.counts | listed.counts
    assert sampled.weights == pytest.approx(listed.weights, rel=0.1)
    assert sampled.shortlist[:20] == listed.shortlist[:20]


async def test_two_passages_with_the_same_text_are_both_found(library):
    """LlamaIndex's retriever drops a node whose id it has seen."""
    await library.add(
        "a.md", "# A\n\n## Leave\n\nStaff get 25 days.\n\n## Pay\n\nMonthly.\n\n## Leave\n\nStaff get 25 days."
    )
    assert [passage.text for passage in await library.search("25 days", top_k=2)] == ["Staff get 25 days."] * 2
