"""Fits the ranking of sentences, and the regressions that give confidence."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

import numpy as np
from scipy.optimize import minimize
from sklearn.linear_model import LogisticRegression

from benchmarks.examples import Example
from rag_engine.answering import confidence
from rag_engine.answering.excerpts import choose_excerpts
from rag_engine.retrieval import sentences as ranking

Weights = dict[str, dict[str, float]]
_OTHER_WEIGHT = 0.25  # Of a question that is not as an employee types it.
_RIDGE = 0.05
_WITHOUT = {"read": set(), "ranked": {"margin"}, "terms": {"margin", "logit"}}


def fit_ranking(examples: list[Example]) -> Weights:
    """For each set of models, the weights that give the sentences with the fact the most chance."""
    groups = []
    for example in examples:
        contenders = [sentence for sentence in example.sentences if sentence.chance and sentence.judges == "read"]
        answers = np.array([bool(example.typed and example.typed.is_in(one.text)) for one in contenders])
        if answers.any():
            groups.append((contenders, answers))
    return {judges: _softmax(groups, list(weights)) for judges, weights in ranking.WEIGHTS.items()}


def _softmax(groups: list[tuple[list[ranking.Sentence], np.ndarray]], names: list[str]) -> dict[str, float]:
    tables = [(np.array([[one.signals[name] for name in names] for one in own], float), y) for own, y in groups]

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        total, gradient = _RIDGE * weights @ weights, 2 * _RIDGE * weights
        for signals, answers in tables:
            scores = signals @ weights
            chances = np.exp(scores - scores.max())
            chances /= chances.sum()
            right = chances * answers
            total -= np.log(right.sum())
            gradient = gradient + signals.T @ (chances - right / right.sum())
        return total, gradient

    best = minimize(loss, np.zeros(len(names)), jac=True, method="L-BFGS-B").x
    return dict(zip(names, best.round(2).tolist(), strict=True))


def fit_confidence(examples: list[Example]) -> Weights:
    rows = defaultdict(list)
    for example in examples:
        for variant in chain(*map(_variants, _sizes(example))):
            kind, inputs = confidence.signals(variant.results, variant.sentences)
            rows[kind].append((inputs, is_right(variant), _weight(example)))
    weights = {}
    for kind, own in rows.items():
        inputs, labels, shares = zip(*own, strict=True)
        model = LogisticRegression(C=100, fit_intercept=False, max_iter=5000)
        model.fit([list(signals.values()) for signals in inputs], labels, sample_weight=shares)
        weights[kind] = dict(zip(inputs[0], model.coef_[0].round(2).tolist(), strict=True))
    return weights


def _weight(example: Example) -> float:
    return 1 if example.typed and not example.typed.tidy else _OTHER_WEIGHT


def _sizes(example: Example) -> Iterator[Example]:
    """The search as it is, and as it would be in a library of one note that holds only its best sentence."""
    if not example.sentences:
        return
    yield example
    best = ranked_again(example).sentences[0]
    if example.typed and best.judges == "read":
        yield replace(example, results=replace(example.results, direct=[best.hit]), sentences=[best])


def _variants(example: Example) -> Iterator[Example]:
    """The search as it is, and as it would be without the reader."""
    yield ranked_again(example, example.sentences[0].judges)
    if example.sentences[0].judges == "read":
        yield ranked_again(example, "ranked")


def ranked_again(example: Example, judges: str = "read") -> Example:
    """With today's weights, and only the signals of these models."""
    sentences = [
        replace(one, signals={name: value for name, value in one.signals.items() if name not in _WITHOUT[judges]})
        for one in example.sentences
    ]
    return replace(example, sentences=ranking.with_chances(example.results, sentences))


def is_right(example: Example) -> bool:
    return example.is_right(choose_excerpts(example.sentences))
