"""The first interpretation of a question, which needs no model and no search."""

from rag_engine.answering.inquiry import Inquiry, Interpretation
from rag_engine.knowledge.scope import Scope
from rag_engine.language.dates import day_of
from rag_engine.language.phrases import phrase
from rag_engine.retrieval.query import in_context
from rag_engine.retrieval.subjects import layer_for


def interpret(inquiry: Inquiry, scope: Scope) -> Interpretation:
    question = inquiry.question
    previous = inquiry.history[-1].standalone if inquiry.history else None
    preamble = ""
    if scope.as_of:
        preamble = phrase("as_of", question).format(day=day_of(scope.as_of))
    layer = layer_for(question, inquiry.settings.search.layer)
    return Interpretation(in_context(question, previous), scope, layer, preamble)
