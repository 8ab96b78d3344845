"""Searches on a question's behalf. No other step calls the search function."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from rag_engine.answering.confidence import DELIVER, UNCHECKED, USABLE, evidence_confidence
from rag_engine.answering.inquiry import Inquiry, Interpretation
from rag_engine.knowledge.scope import Scope
from rag_engine.knowledge.threads import reads_threads
from rag_engine.language.dates import day_of
from rag_engine.language.text import shorten
from rag_engine.passage import Passage
from rag_engine.retrieval.query import Query
from rag_engine.retrieval.results import Community, Results
from rag_engine.retrieval.search import search, sentences_in
from rag_engine.retrieval.sentences import Sentence
from rag_engine.settings import Layer

_ANSWERS = 0.5
"""Evidence from which the documents are taken to answer, so that no thread is used."""
_THREAD_PASSAGES = 3


@dataclass(frozen=True, repr=False)
class Evidence:
    """What one search found."""

    query: Query
    tags: Mapping[str, str]
    passages: list[Passage]
    results: Results
    sentences: list[Sentence]
    """Those of the best passages, the likeliest answer first."""
    confidence: float
    communities: Sequence[Community] = ()
    """If the question is to be answered from the library as a whole."""
    threads: "Evidence | None" = None
    """What the channels' past threads have, if the documents may not answer."""


async def find_evidence(
    inquiry: Inquiry,
    meaning: Interpretation,
    query: Query | None = None,
    tags: Mapping[str, str] | None = None,
    layer: Layer | None = None,
) -> Evidence:
    """Search as the asker. Nothing that a model says can widen that. `query` and `layer` default to the meaning's."""
    settings, context = inquiry.settings.search, inquiry.search_context
    layer_is_guessed = layer is None and settings.layer == "auto"
    query = query or meaning.query
    tags = tags or {}
    layer = layer or meaning.layer

    results = await search(context, query, narrowed(meaning.scope, tags), settings.top_k, layer)
    sentences = await sentences_in(context, results)
    for failed in results.failed:
        inquiry.trace.note("search", f"without the {failed} layer, which failed")
    if results.lacks_vectors:
        inquiry.trace.note("search", "some documents can be found only by keyword so far")

    is_global = layer == "global" and bool(results.communities)
    if is_global and layer_is_guessed and len(results.hits) == 1:
        # One passage has no themes, and is better read than listed.
        local = await find_evidence(inquiry, meaning, query, tags, "local")
        if local.confidence >= USABLE:
            return local
    passages = with_dated_titles([hit.passage for hit in results.hits[: settings.top_k]], meaning.scope)
    evidence = Evidence(query, tags, passages, results, sentences, evidence_confidence(results, sentences))
    if is_global:  # It rests on a sample, so it is never clear-cut.
        evidence = replace(evidence, confidence=UNCHECKED, communities=results.communities)
    where = "" if layer == "local" else f" ({layer})"
    inquiry.trace.note("search", f"“{shorten(results.query.text, 100)}”{where}, evidence {evidence.confidence:.2f}")
    if not is_global and evidence.confidence < DELIVER and await reads_threads(inquiry.db, meaning.scope.viewer):
        return await _with_threads(inquiry, evidence, narrowed(meaning.scope, tags))
    return evidence


async def _with_threads(inquiry: Inquiry, documents: Evidence, scope: Scope) -> Evidence:
    context = inquiry.search_context
    results = await search(context, documents.query, scope, _THREAD_PASSAGES, part="threads")
    sentences = await sentences_in(context, results)
    confidence = evidence_confidence(results, sentences)
    inquiry.trace.note("search", f"past conversations, evidence {confidence:.2f}")
    if confidence < USABLE:
        return documents
    passages = [hit.passage for hit in results.hits[:_THREAD_PASSAGES]]
    threads = Evidence(documents.query, documents.tags, passages, results, sentences, confidence)
    if documents.confidence >= _ANSWERS:  # The reader may yet think less of them.
        return replace(documents, threads=threads)
    return replace(documents, threads=threads, passages=[*documents.passages, *passages])


async def once_read(inquiry: Inquiry, evidence: Evidence) -> Evidence:
    """The evidence as the reader model sees it, which only a quoted answer needs."""
    if evidence.communities:
        return evidence
    sentences = await sentences_in(inquiry.search_context, evidence.results, read=True)
    read = replace(evidence, sentences=sentences, confidence=evidence_confidence(evidence.results, sentences))
    if evidence.threads and read.confidence < _ANSWERS:
        threads = await once_read(inquiry, evidence.threads)
        if threads.confidence >= _ANSWERS or read.confidence < USABLE:  # Of two doubtful ones, the document wins.
            return threads
    return read


def narrowed(scope: Scope, tags: Mapping[str, str]) -> Scope:
    """A model may add tags to the scope, and cannot override those that it has."""
    return replace(scope, tags={**tags, **scope.tags})


def with_dated_titles(passages: list[Passage], scope: Scope) -> list[Passage]:
    """A model that is asked about last June must see that the passages are from then."""
    if not scope.as_of:
        return passages
    day = day_of(scope.as_of)
    return [passage.model_copy(update={"title": f"{passage.title} (as of {day})"}) for passage in passages]
