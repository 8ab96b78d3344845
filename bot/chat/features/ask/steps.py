"""An answer's steps in plain words, in the order in which they were taken."""

import re

from bot.chat.features.ask import explain
from rag_engine.answer import Answer

# A step, a pattern for its detail, and what it means. The first that fits counts, and a step with none is left out.
_MEANINGS = [
    ("date", r"versions in force on (.*)", "I used the documents as they were on {0}."),
    ("date", r"today's versions, and not those of (.*)", "I used today's documents, and not those of {0}."),
    ("recall", r"verified as (.*)", "I found a verified answer to {0}."),
    ("recall", r"close to (.*)", "I found a verified answer to a similar question, {0}."),
    ("recall", r".*rejected before", explain.REJECTED_BEFORE),
    ("plan", r"documents, complex.*", "I read the question, and saw that it needs several searches."),
    ("plan", r"documents.*", "I read the question, and chose what to search for."),
    ("plan", r"web.*", "I took the question to be about the world outside the company."),
    ("plan", r"chitchat.*", "I took the message for small talk."),
    ("plan", r"harmful.*", "I took the request for a harmful one."),
    ("search", r"(“.*”) \(global\), evidence.*", "I looked across the library for {0}."),
    ("search", r"(“.*”).*, evidence (?:1|0\.[89]).*", "I searched the documents for {0}, and found a close match."),
    ("search", r"(“.*”).*, evidence 0\.[5-7].*", "I searched the documents for {0}, and found a likely match."),
    ("search", r"(“.*”).*, evidence 0\.0[0-7]", "I searched the documents for {0}, and found no match."),
    ("search", r"(“.*”).*", "I searched the documents for {0}, and found only a weak match."),
    ("search", r"past conversations.*", "I also searched past conversations."),
    ("search", r"without the .*", explain.SEARCH_IMPAIRED),
    ("grade", "sufficient", "I read the passages, and they are enough to answer from."),
    ("grade", "partial", "I read the passages, and they answer only a part of the question."),
    ("grade", "insufficient", "I read the passages, and they do not answer the question."),
    ("rewrite", r".*", "I tried other words."),
    ("tool", "look_up_entity", "I looked up what the documents say about a name."),
    ("tool", "read_document", "I read more of a document."),
    ("tool", "answer_sub_question", "I answered one part of the question."),
    ("tool", "check_claim", "I checked a statement against the documents."),
    ("research", r"stopped.*", "I stopped searching at my limit, and went on with what I had."),
    ("survey", r".*", "I read typical passages on each of the library's themes."),
    ("web", r".*", explain.FROM_THE_WEB),
    ("compare", r".*", explain.COMPARED),
    ("write", r"again.*", "I wrote the answer again, keeping closer to the passages."),
    ("write", r".*", "I wrote an answer from the passages."),
    ("ground", r"every claim.*", explain.SUPPORTED),
    ("ground", r"\d+ unsupported", explain.UNSUPPORTED),
    ("ground", r"not checked.*", explain.UNCHECKED),
    ("conflict", r".*", "I saw that the documents disagree, and showed both sides."),
]
_QUOTED = "I quoted the sentences that fit the question best."


def steps_taken(answer: Answer) -> list[str]:
    lines = [line for step in answer.trace if (line := _meaning(step.step, step.detail))]
    if answer.citations and not answer.markdown and not (answer.verification or answer.similar_id):
        lines.append(_QUOTED)
    return list(dict.fromkeys(lines))


def _meaning(step: str, detail: str) -> str | None:
    if step != "rewrite" and detail.startswith("failed: "):
        return explain.MODEL_FAILED.format(cause=detail.removeprefix("failed: "))
    for name, pattern, sentence in _MEANINGS:
        if name == step and (found := re.fullmatch(pattern, detail, re.DOTALL)):
            return sentence.format(*found.groups())
    return None
