"""The chance that what a search would quote answers the question, and the status that a confidence gives."""

import math
import tomllib
from importlib import resources

from rag_engine.answer import Status
from rag_engine.answering.excerpts import choose_excerpts
from rag_engine.language.inline_links import without_targets
from rag_engine.language.sentences import readable
from rag_engine.language.terms import coverage
from rag_engine.language.wanted_figures import lacks_code, lacks_figure
from rag_engine.retrieval.results import Results
from rag_engine.retrieval.sentences import Sentence
from rag_engine.settings import AnswerSettings

DELIVER = 0.8
"""Evidence from which grading is skipped. The settings decide an answer's status."""
USABLE = 0.08
"""Evidence below which a quote would be beside the point, so that nothing is found."""
DOUBTFUL = 0.4
"""The most that an answer with a known flaw can score: it becomes a draft."""
UNCHECKED = 0.7
"""The most that an answer can score whose claims could not be checked: it carries a caution."""

WEIGHTS: dict[str, dict[str, float]] = tomllib.loads(
    resources.files("rag_engine.answering").joinpath("confidence.toml").read_text("utf-8")
)
_FEW = 30
_UNRELATED_LOGIT = -10


def signals(results: Results, sentences: list[Sentence]) -> tuple[str, dict[str, float]]:
    """Which regression applies, and its inputs. None depends on the scale of an embedder's similarities."""
    hits = results.direct
    best = sentences[0]
    top = best.hit
    if best.judges == "terms":
        text = top.passage.labelled_text
        focus = results.query.focus(results.weights) or results.weights
        return "terms", {"base": 1, "covered": (coverage(results.weights, text) + coverage(focus, text)) / 2}
    excerpts = choose_excerpts(sentences)
    inputs = {
        "base": 1,
        "logit": best.signals["logit"],
        "chance": best.chance,
        "shown": sum(one.chance for one in sentences if any(excerpt.holds(one.unit) for excerpt in excerpts)),
        "situation": results.query.asked != results.query.text,
    }
    if best.judges == "read":
        inputs["margin"] = best.signals["margin"]
    if len(hits) < _FEW:  # Too few to tell whether the best one stands out.
        return f"{best.judges}_few", inputs | {"rivals": math.log(len(sentences))}
    tenth = sorted((hit.similarity for hit in hits), reverse=True)[9]
    rival = next((hit for hit in hits if hit.is_rival_of(top)), hits[1])
    inputs["lead"] = top.score - rival.score
    inputs["above_10th"] = max(-1, (top.similarity - tenth) / max(1 - tenth, 0.01))
    return best.judges, inputs


def evidence_confidence(results: Results, sentences: list[Sentence]) -> float:
    if not sentences or _nothing_is_related(results, sentences):
        return 0.0
    kind, inputs = signals(results, sentences)
    log_odds = sum(weight * inputs[name] for name, weight in WEIGHTS[kind].items())
    chance = 1 / (1 + math.exp(-log_odds))
    if _is_beside_the_point(results, sentences):
        return min(chance, DOUBTFUL)
    if results.lacks_vectors:  # A better passage may be among those that only their words can find so far.
        return min(chance, UNCHECKED)
    return chance


def _nothing_is_related(results: Results, sentences: list[Sentence]) -> bool:
    """The cross-encoder's scores have a floor, and a regression would take the least bad sentence for a fair one."""
    logits = [hit.logit for hit in results.direct if hit.logit is not None]
    logits += [sentence.signals["logit"] for sentence in sentences if sentence.judges != "terms"]
    return max(logits, default=0) < _UNRELATED_LOGIT


def _is_beside_the_point(results: Results, sentences: list[Sentence]) -> bool:
    query, text = results.query, sentences[0].hit.passage.labelled_text
    focus = query.focus(results.weights)
    if focus and not coverage(focus, text):
        return True
    shown = "\n".join(readable(unit) for excerpt in choose_excerpts(sentences) for unit in excerpt.run)
    return lacks_code(query.text, text) or lacks_figure(query.asked, without_targets(shown))


def status_of(confidence: float, settings: AnswerSettings) -> Status:
    mode = settings.review_mode
    if mode == "strict":
        return "needs_review"
    if confidence >= settings.deliver_confidence:
        return "answered"
    if confidence >= settings.caution_confidence or mode == "off":
        return "caution"
    return "needs_review"
