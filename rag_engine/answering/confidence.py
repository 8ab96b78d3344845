"""The chance that an answer is right, estimated from its evidence, and the status that follows from it."""

import math
import re
from collections.abc import Sequence

from rag_engine.answer import Status
from rag_engine.language.number_words import number_words
from rag_engine.language.sentences import readable, units
from rag_engine.language.terms import coverage, terms
from rag_engine.passage import Passage
from rag_engine.retrieval.excerpts import Excerpt
from rag_engine.retrieval.results import Results
from rag_engine.settings import AnswerSettings

DELIVER = 0.8
"""Evidence from which grading is skipped. The settings decide an answer's status."""
USABLE = 0.15
"""Evidence below which nothing is quoted."""
DOUBTFUL = 0.4
"""The most that an answer with a known flaw can score: it becomes a draft."""
UNCHECKED = 0.7
"""The most that an answer can score whose claims could not be checked: it carries a caution."""
_CHECKED_ODDS = 5  # A judgement, not a fit: no answers from Claude were available to fit it on.

# Logistic regressions, one for each set of signals.
WEIGHTS: dict[str, dict[str, float]] = {
    "many": {
        "base": -1.54,
        "logit": 0.11,
        "covered": 1.2,
        "margin": 3.15,
        "sentence": 0.06,
        "above_10th": 8.29,
        "above_30th": -6.18,
    },
    "terms": {"base": -5.92, "covered": 14.09},
    "few": {"base": 0.54, "logit": 0.39, "covered": 0.37},
}
_FEW = 30
_OTHER_WORDS = 0.7
_ASKING = frozenset(terms("many much long often soon mean get need must allowed tell know"))
_CODE = re.compile(r"(?i)\b[a-z]{2,}[-_]?\d{3,}\b", re.ASCII)

_WANTS_PRICE = re.compile(
    r"(?i)\bhow much (?:is|are)\b|\b(?:how much|what)\b.*\bcosts?\W*$|\bhow much\b.*\bcosts?\b"
    r"|\bwhat(?:'s| is| are) the (?:\w+ )?(?:price|cost|fee)s?\b|\bprices?\W*$|多少钱|价格是|가격은|いくら"
)
_PRICE = re.compile(
    r"[$€£¥₩₹元円원%]|\b[A-Z]{3} ?\d|\d ?[A-Z]{3}\b|(?i:\b(?:dollars?|euros?|pounds?|cents?|free|no (?:cost|charge))\b"
    r"|\b(?:price|cost|fee|rate|amount|allowance|limit|budget)[^.\n]*\d)"
)
_WANTS_FIGURE = re.compile(r"(?i)\bhow (?:much|many)\b|多少|몇|며칠")
_FIGURE = re.compile(
    rf"(?i)\d|[一二两三四五六七八九十百千万]|\b(?:{'|'.join(number_words(1, 90))}|\w+teen"
    r"|hundred|thousand|million|half|once|twice|an? (?:day|week|month|year)|free|unlimited|no|none)\b"
)


def signals(results: Results, excerpts: list[Excerpt]) -> tuple[str, dict[str, float]]:
    """Which regression applies, and its inputs. None depends on the scale of an embedder's similarities."""
    hits = results.direct
    best = excerpts[0]
    top = best.hit
    document = top.passage.document_id
    if best.logit is None:
        text = top.passage.labelled_text
        focus = results.query.focus(results.weights) or results.weights
        return "terms", {"base": 1, "covered": (coverage(results.weights, text) + coverage(focus, text)) / 2}
    if len(hits) < _FEW:  # Too few to tell whether the best one stands out.
        return "few", {"base": 1, "logit": best.logit, "covered": coverage(results.weights, top.passage.labelled_text)}
    similarities = sorted((hit.similarity for hit in hits), reverse=True)

    def above(rank: int) -> float:
        return max(-1, (top.similarity - similarities[rank - 1]) / max(1 - similarities[rank - 1], 0.01))

    own = " ".join(hit.passage.labelled_text for hit in hits if hit.passage.document_id == document)
    rival = next((hit for hit in hits if hit.passage.document_id != document), hits[1])
    return "many", {
        "base": 1,
        "logit": best.logit,
        "covered": coverage(results.weights, own),
        "margin": top.score - rival.score,
        "sentence": max(best.scores),
        "above_10th": above(10),
        "above_30th": above(_FEW),
    }


def evidence_confidence(results: Results, excerpts: list[Excerpt]) -> float:
    if not excerpts:
        return 0.0
    kind, inputs = signals(results, excerpts)
    log_odds = sum(WEIGHTS[kind][name] * value for name, value in inputs.items())
    chance = 1 / (1 + math.exp(-log_odds))
    passage = excerpts[0].hit.passage
    focus = results.query.focus(results.weights)
    beside_the_point = bool(focus) and not coverage(focus, passage.labelled_text)
    if beside_the_point or lacks_figure(results.query.text, [passage]):
        return min(chance, DOUBTFUL)
    # With few rivals, a passage about laptops looks like a fine answer to the same question about phones.
    subject = {term: weight for term, weight in results.weights.items() if term not in _ASKING}
    if kind == "few" and subject and not focus and coverage(subject, passage.labelled_text) < 0.5:
        return min(chance, _OTHER_WORDS)
    return chance


def after_grounding(evidence: float, question: str, cited: Sequence[Passage], flaws: list[str] | None) -> float:
    """The confidence of a written answer. `flaws` is None if the check did not run."""
    if flaws or lacks_figure(question, cited):
        return min(evidence, DOUBTFUL)
    if flaws is None:
        return min(evidence, UNCHECKED)
    return _CHECKED_ODDS * evidence / (_CHECKED_ODDS * evidence + 1 - evidence)


def lacks_figure(question: str, passages: Sequence[Passage]) -> bool:
    """Whether the question wants a price, a count or a code that the passages lack. Relevance cannot tell that."""
    text = "\n".join(readable(unit) for passage in passages for unit in units(passage.text))
    known = re.sub(r"(?<=\D)[-_ ]", "", " ".join(passage.labelled_text for passage in passages)).casefold()
    codes = [re.sub(r"[-_]", "", code).casefold() for code in _CODE.findall(question)]
    if codes and not any(re.search(rf"{code}(?!\d)", known) for code in codes):
        return True
    if _WANTS_PRICE.search(question):
        return not _PRICE.search(text)
    if _WANTS_FIGURE.search(question):
        return not _FIGURE.search(text)
    return False


def status_of(confidence: float, settings: AnswerSettings) -> Status:
    mode = settings.review_mode
    if mode == "strict":
        return "needs_review"
    if confidence >= settings.deliver_confidence:
        return "answered"
    if confidence >= settings.caution_confidence or mode == "off":
        return "caution"
    return "needs_review"
