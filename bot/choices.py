"""Says what a choice between two statements would supersede, or has. Chat and the terminal share these words."""

from collections.abc import Sequence
from dataclasses import dataclass

from rag_engine.knowledge.conflicts import Conflict, Keep, Place, Side
from rag_engine.language import shorten

OUTCOMES: dict[Keep, str] = {
    "new": "The new passage holds, and what disagrees with it in the old one is superseded.",
    "old": "The old passage holds, and what disagrees with it in the new one is superseded.",
    "both": "Both passages hold.",
}
THE_REST_STAYS = (
    "Only the losing words go, and only from documents that the chooser may change. The choice can be undone."
)
_CHARACTERS = 400


@dataclass(frozen=True)
class Effect:
    heading: str
    lines: Sequence[str] = ()


def located(place: Place) -> str:
    return f"{place.passage.label} ({place.passage.dated})"


def effects_of(conflict: Conflict, *, numbered: bool = False) -> list[Effect]:
    """Nothing is said if each side would lose just the statement that is shown."""
    if conflict.is_open:
        sides = (conflict.old, conflict.new)
        return [
            Effect(f"If the {conflict.opposite(side).name} one holds, this goes:", _lines(side.places, numbered))
            for side in sides
            if any(one.part or one.repeats for one in sides)
        ]
    loser = conflict.loser(conflict.kept)
    if not loser:
        return []
    if conflict.hides_a_passage:
        return [Effect("This choice was made before Vouch could supersede less, so it hides the whole passage.")]
    effects = [Effect("Superseded:", _lines([place for place in loser.places if place.lost]))]
    if left := [place for place in loser.repeats if not place.lost and place.standing]:
        effects.append(Effect("The chooser may not change these, so each is now a conflict of its own:", _lines(left)))
    return effects


def closed_because(conflict: Conflict) -> str:
    if conflict.new.current and conflict.old.current:
        return "Another choice has settled this."
    return "One of these has since been edited."


def _lines(places: Sequence[Place], numbered: bool = False) -> list[str]:
    return [
        f"{f'{place.number}. ' if numbered and place.number else ''}{_words(place)} in {place.passage.label}"
        for place in places
    ]


def _words(place: Place) -> str:
    if place.part:
        return f"Only “{shorten(place.disputed, _CHARACTERS)}”"
    return f"The {place.name} statement" if isinstance(place, Side) else f"“{shorten(place.statement, _CHARACTERS)}”"
