"""Searches with no planner: for each question of a message, and for a follow-up in the light of the turns before."""

import re
from dataclasses import replace

from rag_engine.answering.as_of import at_its_date
from rag_engine.answering.confidence import DELIVER
from rag_engine.answering.inquiry import Inquiry, Interpretation
from rag_engine.answering.search import Evidence, find_evidence, once_read
from rag_engine.language.inline_links import without_targets
from rag_engine.language.messages import separate_questions
from rag_engine.language.terms import coverage, terms
from rag_engine.retrieval.query import Query, in_context, is_elliptical, other_reading

_ON_THE_SUBJECT = 0.5
_WORD = re.compile(r"\w+")
_MOST_NEW_WORDS = 2


async def search_message(inquiry: Inquiry, meaning: Interpretation) -> tuple[Interpretation, list[Evidence]]:
    """What the message is taken to mean, and the evidence for each of its questions."""
    first, *further = separate_questions(inquiry.question)
    previous = inquiry.history[-1].standalone if inquiry.history else None
    if not further or meaning.layer != "local":
        evidence = await _better_reading(inquiry, meaning, meaning.query, previous)
        meaning, evidence = await at_its_date(inquiry, replace(meaning, query=evidence.query), evidence)
        return await _with_the_new_subject(inquiry, meaning, evidence), [evidence]
    evidence = await _better_reading(inquiry, meaning, in_context(first, previous), previous)
    dated, evidence = await at_its_date(inquiry, replace(meaning, query=evidence.query), evidence)
    parts = [evidence]
    for question in further:
        # "And" joins any two questions, so here it is no sign that the second leans on the first.
        query = in_context(re.sub(r"(?i)^(?:and|also)\W+", "", question), evidence.query.text)
        parts.append(await _better_reading(inquiry, dated, query, evidence.query.text))
    if min(part.confidence for part in parts) < inquiry.settings.answers.caution_confidence:
        # "Who owns billing, and where do they sit?" needs the first answer to find the second.
        whole = await find_evidence(inquiry, dated, meaning.query)
        if any(sentence.hit.via for sentence in whole.sentences):
            parts = [whole]
    return replace(dated, query=meaning.query, dated_question=""), parts


async def _better_reading(inquiry: Inquiry, meaning: Interpretation, query: Query, previous: str | None) -> Evidence:
    """The earlier question finds its own answer again, so a follow-up must show that it found its new words."""
    likelier = await once_read(inquiry, await find_evidence(inquiry, meaning, query))
    other_query = other_reading(query, previous)
    if not other_query or (likelier.confidence >= DELIVER and _is_on_the_subject(likelier)):
        return likelier
    other = await once_read(inquiry, await find_evidence(inquiry, meaning, other_query))
    alone, following = (other, likelier) if query.context else (likelier, other)
    if query.context and (_is_on_the_subject(following) or alone.confidence < DELIVER):
        return following
    if _is_on_the_subject(following) and following.confidence > alone.confidence:
        return following
    return alone


def _is_on_the_subject(evidence: Evidence) -> bool:
    focus = evidence.results.query.focus(evidence.results.weights)
    if not focus or not evidence.sentences:
        return not focus
    return coverage(focus, evidence.sentences[0].hit.passage.labelled_text) >= _ON_THE_SUBJECT


async def _with_the_new_subject(inquiry: Inquiry, meaning: Interpretation, evidence: Evidence) -> Interpretation:
    """After "hotel limit in Berlin?", "and in London?" means "hotel limit in London?" to the turns that follow."""
    query = meaning.query
    if not (query.context and is_elliptical(query.question) and evidence.sentences):
        return meaning
    best = evidence.sentences[0]
    now = set(terms(f"{best.hit.passage.label} {best.text}"))
    before = set(terms(without_targets(inquiry.history[-1].answer)))
    added = _words_with(query.question, now - set(terms(query.context)))
    dropped = _words_with(query.context, before - now)
    if not dropped or not 0 < len(added) <= _MOST_NEW_WORDS:
        return meaning
    subject = " ".join(word[0] for word in added)
    embedder = inquiry.search_context.index.embedder
    new = await embedder.embed_question(subject)
    likeness = [float(new @ await embedder.embed_question(word[0])) for word in dropped]
    old = dropped[likeness.index(max(likeness))]
    return replace(meaning, query=Query(query.context[: old.start()] + subject + query.context[old.end() :]))


def _words_with(text: str, wanted: set[str]) -> list[re.Match[str]]:
    return [word for word in _WORD.finditer(text) if wanted.intersection(terms(word[0]))]
