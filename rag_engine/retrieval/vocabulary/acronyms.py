"""The acronyms that the readable documents spell out. A trigger on `passages` collects them."""

from collections import defaultdict
from collections.abc import Sequence

from rag_engine.knowledge.scope import Scope, is_visible
from rag_engine.language.english import is_everyday
from rag_engine.language.terms import STOP_WORDS
from rag_engine.retrieval.vocabulary.keys import Span
from rag_engine.store.database import Connection, fetch_planned

_DEFINED = f"""
SELECT short, long, short_key, long_key FROM (
    SELECT short, long, short_key, long_key, array_agg(version_id) AS versions FROM acronyms
    WHERE short_key = ANY (%(keys)s::text[]) OR long_key = ANY (%(keys)s::text[]) GROUP BY 1, 2, 3, 4
) a WHERE EXISTS (SELECT FROM unnest(versions) own (id) WHERE {is_visible("own.id")} OFFSET 0) ORDER BY short, long
"""


async def other_names(connection: Connection, scope: Scope, spans: Sequence[Span]) -> dict[Span, list[str]]:
    long_forms, short_forms = defaultdict(list), defaultdict(list)
    for row in await fetch_planned(connection, _DEFINED, scope.parameters | {"keys": [span.key for span in spans]}):
        long_forms[row["short_key"]].append(row["long"])
        short_forms[row["long_key"]].append(row["short"])
    found = {span: short_forms[span.key] for span in spans if span.key in short_forms}
    for span in spans:
        if span.key in long_forms and _may_be_an_acronym(span.text):
            found[span] = long_forms[span.key]
    return found


def _may_be_an_acronym(word: str) -> bool:
    """A "CAT" may be one, but a "cat" is a cat, and "9 AM" is a time."""
    if word.lower() in STOP_WORDS:
        return False
    return word.removesuffix("s").isupper() or not is_everyday(word)
