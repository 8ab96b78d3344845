"""Signs that a local model's answer is nonsense, which need no model to see."""

import re
from collections import Counter
from collections.abc import Sequence

from rag_engine.answering.ground.claims import Claim, cited_passages
from rag_engine.language.sentences import units
from rag_engine.language.terms import terms

_PROMPT_JSON = re.compile(r'"(?:number|title|text|problems|findings)":')
_SHORT = 2  # Terms. "Yes, you can." is in no source.
_PHRASE = 5  # Terms in a row.
_REPEATS = 3


def sign_of_nonsense(claims: Sequence[Claim], question: str) -> str | None:
    text = "".join(claim.text for claim in claims)
    source = "\n".join(passage.labelled_text for passage in cited_passages(claims))
    written = terms(text)
    cited = set(terms(source))
    asked = set(terms(question))
    if _PROMPT_JSON.search(text):
        return "the answer repeats the prompt"
    if _most_repeats(written) >= max(_REPEATS, _most_repeats(terms(source)) + 1):
        return "the answer repeats itself"
    if not cited.intersection(written) - asked:
        return "the answer takes nothing from its sources"
    for sentence in units(text):
        words = set(terms(sentence.text))
        if len(words) > _SHORT and len(words - cited - asked) > len(words) / 2:
            return "a sentence is mostly in words that its sources lack"
    return None


def _most_repeats(words: list[str]) -> int:
    phrases = Counter(tuple(words[start : start + _PHRASE]) for start in range(len(words) - _PHRASE + 1))
    return max(phrases.values(), default=0)
