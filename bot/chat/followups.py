"""Tells a question for Vouch from colleagues talking, in a thread where Vouch was asked something before."""

import re
from typing import Literal

from bot.chat.queue import inbox
from bot.chat.requests import Overheard, Question
from rag_engine.retrieval import is_elliptical
from rag_engine.store import Database

_QUESTION = re.compile(
    r"(?i)[?？]|^\W*(?:what|when|where|which|who|why|how|is there|are there|can i|do i|does|tell me|explain)\b"
)
_ASKING_VOUCH = re.compile(r"(?i)\b(?:can|could|would) you (?:please )?(?:tell|explain|show|list|find)|do you know\b")
_ASKING_PEOPLE = re.compile(
    r"(?i)\b(?:you|your|yours|anyone|anybody|someone|somebody|everyone|guys|folks|y'all|shall we|let's|lol)\b"
)
_OPENERS = (
    "Actually|Ah|Alright|Also|And|Anyway|But|Cool|Finally|Good|Great|Hey|Hi|Hm+|Interesting|Lastly|Nice|No|Now|Oh|Ok|"
    "Okay|Perfect|Please|Question|Right|So|Sorry|Sure|Thanks|Then|Vouch|Wait|Well|Yeah|Yes"
)
_NAMES_SOMEONE = re.compile(rf"^(?!(?:{_OPENERS})\b)[A-Z][a-z]+[,:]|, (?!Vouch\b)[A-Z][a-z]+\?\s*$")


def is_question(text: str) -> bool:
    return bool(_QUESTION.search(text))


def meant_for_vouch(text: str, *, from_asker: bool) -> Literal["yes", "perhaps", "no"]:
    if not is_question(text) or _NAMES_SOMEONE.search(text) or _ASKING_PEOPLE.search(_ASKING_VOUCH.sub("", text)):
        return "no"
    if is_elliptical(text) or (from_asker and len(text.split()) > 3):
        return "yes"
    return "perhaps"


async def overheard(db: Database, question: Question) -> Question | None:
    """A message in a thread that does not mention Vouch, if Vouch should take it up."""
    askers = await inbox.askers_in(db, question.conversation)
    if not askers:
        return None
    match meant_for_vouch(question.text, from_asker=question.person.key in askers):
        case "yes":
            return question
        case "perhaps":
            return question.model_copy(update={"mode": Overheard(), "message": None})
    return None
