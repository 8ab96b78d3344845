"""Links as a document's text holds them, `[label](target)`. A target is for the reader, and takes no part in ranking."""

import re

LINK = re.compile(r"\[(?P<label>[^\[\]\n]{1,500})\]\((?P<target>(?:https?://|mailto:)[^\s()\[\]<>]{1,2000})\)")


def without_targets(text: str) -> str:
    return LINK.sub(r"\g<label>", text)
