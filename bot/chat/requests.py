"""What people ask of Vouch, as each platform's listeners translate it. These are stored, so fields are only added."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from rag_engine.audience import Identity
from rag_engine.knowledge.answers import Reason

Reach = Literal["here", "me", "company"]
Action = Literal[
    "approve",
    "revise",
    "search_again",
    "reject",
    "why",
    "ask_privately",
    "ask_expert",
    "share",
    "keep",
    "update",
    "retire",
    "mute",
    "add_here",
    "add_company",
    "dismiss",
    "keep_new",
    "keep_old",
    "keep_both",
    "undo_keep",
    "quiz_answer",
    "quiz_skip",
    "quiz_stop",
]


class Conversation(BaseModel):
    model_config = ConfigDict(frozen=True)

    place: Identity
    thread: str | None = None
    direct: bool = False
    shared: bool = False
    """The event itself said that people from another company are here."""

    @property
    def key(self) -> str:
        """A direct conversation has one history, and a channel has one for each thread."""
        return self.place.key if self.direct or not self.thread else f"{self.place.key}/{self.thread}"


class BaseRequest(BaseModel):
    person: Identity
    conversation: Conversation
    whisper_to: str | None = None
    """The platform's handle for a reply that only this person sees."""


class Question(BaseRequest):
    kind: Literal["question"] = "question"
    text: str
    message: str | None = None
    """The message that carries the sign that Vouch is working."""
    tentative: bool = False
    """It may have been meant for a colleague, so it is answered only if the documents have an answer."""
    privately: bool = False
    """To be answered by direct message."""
    again: bool = False
    """An earlier question, which already stands without its history."""
    hint: str = ""
    """Other words to search with."""
    referred: Reason | None = None
    """Why its earlier answer was with the reviewers. They get the new one too, unless it is confident."""
    notice: Literal["correction", "late"] | None = None
    """Vouch is asking it again by itself."""
    replaces: str | None = None
    """For a notice, the id of the earlier answer."""


class Command(BaseRequest):
    kind: Literal["command"] = "command"
    name: Literal["help", "docs", "remove", "sources", "verified", "mute", "unmute", "reviews", "home", "quiz"]
    argument: str = ""


class Link(BaseModel):
    kind: Literal["link"] = "link"
    url: str


class Pasted(BaseModel):
    kind: Literal["pasted"] = "pasted"
    title: str
    text: str


class File(BaseModel):
    kind: Literal["file"] = "file"
    name: str
    handle: str
    """What the platform needs to download it."""


Item = Annotated[Link | Pasted | File, Field(discriminator="kind")]


class Upload(BaseRequest):
    kind: Literal["upload"] = "upload"
    items: list[Item]
    reach: Reach | None = None
    """Unset, a new document belongs to the place where it is added, and one that exists keeps its audience."""


class SaveThread(BaseRequest):
    """Of the conversation's thread."""

    kind: Literal["save_thread"] = "save_thread"


class Sync(BaseRequest):
    """Follows a `sources` command, which has checked that this person may ask for it."""

    kind: Literal["sync"] = "sync"
    source: str
    """Its id."""
    added: bool


class FilesShared(BaseRequest):
    kind: Literal["files"] = "files"
    files: list[File]


class Click(BaseRequest):
    kind: Literal["click"] = "click"
    action: Action
    target: str
    """An answer's id, or the key of the message that made an offer."""
    text: str = ""
    """A revision, a hint for searching again, or a reply to a quiz question."""


class Reaction(BaseRequest):
    kind: Literal["reaction"] = "reaction"
    message: str
    helpful: bool
    given: bool
    text: str = ""
    """A comment that came with it."""


Request = Annotated[
    Question | Command | Upload | SaveThread | Sync | FilesShared | Click | Reaction, Field(discriminator="kind")
]
