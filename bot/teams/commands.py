"""Tells a command from a question. Teams has no slash to mark one, so only what is shaped like a command is."""

import re

_COMMAND = re.compile(
    r"""(?isx)
      (?: help | mute | unmute | reviews | docs (?:\s+[^\s?？]+)? | ask\s.+ | )
    | ingest (?: \s+ (?: company | --audience | \S*[/.]\S*[^\s?？] ) )*
    | sources (?: \s+list | \s+(?:add|sync|remove) (?:\s.*[^?？])? )?
    | verified (?: \s+[^\s?？]+ | \s+(?:edit|keep|retire)\s+[0-9a-f-]{8,36}\b.* )?
    | quiz (?: \s+[^?？]+ )?
    | remove (?: \s+["“'].+["”'] | \s+https?://\S+ )?
    """
)
_REMOVE = re.compile(r"(?i)remove\s")
_NO_TITLE = re.compile(r"(?i)[?？]|^remove\s+(?:an?|my|our|me|myself|someone|somebody)\b|\sfrom\s")


def is_command(text: str) -> bool:
    return bool(_COMMAND.fullmatch(text) or (_REMOVE.match(text) and not _NO_TITLE.search(text)))
