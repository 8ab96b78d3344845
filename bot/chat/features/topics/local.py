"""Matches a message to a topic with the embedder.

A name says little, so a topic also takes the model-written examples of those subjects in `subjects.txt` that it
names. The other subjects compete with the topics, which is how a message comes to have none.
"""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib import resources
from weakref import WeakKeyDictionary

import numpy as np
import regex

from bot.chat.features.topics.store import Topic
from rag_engine.concurrency import for_each
from rag_engine.language import sentences_of, terms
from rag_engine.models import Embedder, Vector, unit

# Likeness is a cosine about the centre of the examples. These were set on benchmarks/sets/topics_tuning.tsv.
_NAMES_A_SUBJECT = 0.6
_LEAST = {True: 0.15, False: 0.2}
"""By whether the topic is sensitive."""
_BENEFIT_OF_DOUBT = {True: 0.08, False: 0.06}
"""How far a topic may trail the likeliest subject."""
_MOST_SENTENCES = 12
_SENTENCE_WORDS = 5
_PARTS = regex.compile(r"[,;:/&.]|\b(?:and|or)\b")


@dataclass(frozen=True, eq=False)
class _Subject:
    names: Vector
    examples: Vector
    stems: Sequence[set[str]] = ()
    """Of each name."""

    def likeness(self, meaning: Vector) -> float:
        """To the subject as a whole, and to its nearest example."""
        return float(unit(self.examples.mean(axis=0)) @ meaning + (self.examples @ meaning).max()) / 2


@dataclass(frozen=True, eq=False)
class _Space:
    embedder: Embedder
    centre: Vector
    subjects: list[_Subject]
    of_topics: dict[tuple[str, str], list[_Subject]] = field(default_factory=dict)

    async def meanings(self, texts: Sequence[str]) -> Vector:
        return _about(self.centre, await for_each(texts, self.embedder.embed_question))


_spaces: dict[str, _Space] = {}
_building = WeakKeyDictionary[asyncio.AbstractEventLoop, asyncio.Lock]()


def is_named(topic: Topic, message: str) -> bool:
    name = set(terms(topic.name))
    return bool(name) and name <= set(terms(message))


async def match_locally(embedder: Embedder, topics: Sequence[Topic], message: str) -> Topic | None:
    for topic in topics:
        if topic.sensitive and is_named(topic, message):
            return topic
    if not (topics and embedder.reads(message)):
        return None
    # It takes hundreds of embeddings, which each of a new process's first questions would otherwise make for itself.
    async with _building.setdefault(asyncio.get_running_loop(), asyncio.Lock()):
        if embedder.name not in _spaces:
            _spaces[embedder.name] = await _space(embedder)
    space = _spaces[embedder.name]
    owned = {topic: await _subjects_of(space, topic.name, topic.about) for topic in topics}
    unowned = [subject for subject in space.subjects if not any(subject in own for own in owned.values())]
    # What is sensitive may be one sentence of a message about something else.
    sentences = [each for each in sentences_of(message) if len(each.split()) >= _SENTENCE_WORDS][:_MOST_SENTENCES]
    has_parts = len(sentences) > 1 and any(topic.sensitive for topic in topics)
    meanings = await space.meanings([message, *(sentences if has_parts else [])])
    choices = [_choose(owned, unowned, meaning) for meaning in meanings]
    return next((topic for topic in choices if topic and topic.sensitive), choices[0])


def _choose(owned: dict[Topic, list[_Subject]], unowned: list[_Subject], meaning: Vector) -> Topic | None:
    scores = {topic: max(subject.likeness(meaning) for subject in own) for topic, own in owned.items()}
    best = max([*scores.values(), *(subject.likeness(meaning) for subject in unowned)])
    for topic in sorted(scores, key=lambda topic: (not topic.sensitive, -scores[topic])):
        if scores[topic] >= max(_LEAST[topic.sensitive], best - _BENEFIT_OF_DOUBT[topic.sensitive]):
            return topic
    return None


async def _subjects_of(space: _Space, name: str, about: str) -> list[_Subject]:
    """The topic's own words as a subject, and the subjects that they name."""
    if known := space.of_topics.get((name, about)):
        return known
    parts = [name, *filter(None, map(str.strip, _PARTS.split(about)))]
    names = await space.meanings([part.lower() for part in parts])
    subjects = [_Subject(names, np.vstack([names, await space.meanings([f"{name}: {about}"])]))]
    said = set(terms(f"{name} {about}"))
    subjects += [one for one in space.subjects if any(stems and stems <= said for stems in one.stems)]
    for meaning in names:
        likeness = [float((subject.names @ meaning).max()) for subject in space.subjects]
        if max(likeness) >= _NAMES_A_SUBJECT:
            subjects.append(space.subjects[int(np.argmax(likeness))])
    space.of_topics[name, about] = subjects
    return subjects


async def _space(embedder: Embedder) -> _Space:
    embedded, stems = [], []
    for line in resources.files(__package__).joinpath("subjects.txt").read_text("utf-8").splitlines():
        names, _, examples = line.partition(": ")
        texts = (names.lower().split(", "), examples.split(" | "))
        stems.append([set(terms(name)) for name in texts[0]])
        embedded.append([await for_each(each, embedder.embed_question) for each in texts])
    centre = np.mean([vector for names, examples in embedded for vector in (*names, *examples)], axis=0)
    subjects = [
        _Subject(_about(centre, names), _about(centre, [*names, *examples]), its_stems)
        for (names, examples), its_stems in zip(embedded, stems, strict=True)
    ]
    return _Space(embedder, centre, subjects)


def _about(centre: Vector, vectors: Sequence[Vector]) -> Vector:
    return np.array([unit(vector - centre) for vector in vectors])
