"""Tells a password or token from the words, placeholders and code that stand in the same places."""

import re

_ISSUED = {
    "sk-(?:ant|proj|svcacct)-": r"[\w-]{20,}",
    "sk-": "[A-Za-z0-9]{20,}",
    "[sr]k_(?:live|test)_": r"\w{16,}",
    "whsec_": r"\w{24,}",
    "xox[a-z]-|xapp-|glpat-": r"[\w-]{20,}",
    "gh[pousr]_|github_pat_": r"\w{30,}",
    "AKIA|ASIA": r"[A-Z0-9]{16}\b",
    "AIza": r"[\w-]{35}",
    r"ya29\.": r"[\w-]{30,}",
    "npm_|hf_": "[A-Za-z0-9]{30,}",
    "pypi-": r"[\w-]{50,}",
    r"SG\.": r"[\w-]{20,}\.[\w-]{20,}",
    "ATATT": r"[\w=-]{40,}",
    "eyJ": r"[\w-]{10,}+\.eyJ[\w-]{10,}+(?:\.[\w-]+)?",  # A page break may have cut off the signature.
}
ISSUED = "|".join(f"(?:{prefix}){rest}" for prefix, rest in _ISSUED.items())
"""The formats of well-known services."""
PREFIX = "|".join(_ISSUED)

# Random text keeps changing between small letters, capitals and digits, which words seldom do twice.
_CHANGE = "[a-z](?=[A-Z])|[A-Z](?=[A-Z][a-z])|[A-Za-z](?=[0-9])|[0-9](?=[A-Za-z])"
_RUN = "[A-Za-z0-9_+/-]"
PIECE = (
    rf"(?!{ISSUED})(?=(?>[A-Za-z0-9_.+/-]{{0,40}}?(?:{_CHANGE})){{2}})"
    rf"""\.?{_RUN}++(?:\.{_RUN}++)*+=*+(?=[.,;)"']?(?:\s|\Z))"""
)
"""The part of a token that has wrapped onto the next line, which a reader may have joined on with a space."""

_NOT_LITERAL = re.compile(
    r"https?:.*|~?/[a-z]+/.*|<.*>|\$?\{.*\}|\$\(.*|\$[A-Z_][A-Z0-9_]*|%\w+%|[a-z_][a-z0-9_.]*[(\[].*"
    r"|[\w.+-]+@[a-z0-9.-]+\.[a-z]{2,}|1[Pp]assword(?:['’]s)?"
)
_WORD = re.compile(r"(?:[A-Z]?[a-z]+|[A-Z]+)[0-9]{0,3}|[0-9]{1,4}[A-Za-z]{0,8}")
_EVERYDAY = re.compile(
    r"(?i)see|ask|the|in|from|for|to|of|your|here|example|characters?|digits?|days?|encoded|encrypted|hashed|protected"
)


def is_random(text: str) -> bool:
    """A real token, and not YOUR_API_KEY or xxxxxxxx in an example."""
    if not (re.search(r"\d", text) and re.search("[A-Za-z]", text)):
        return False
    return len(set(text)) > 8 and not _is_phrase(text)


def is_token(text: str) -> bool:
    return len(text) >= 16 and is_random(text) and _is_literal(text)


def is_password(text: str) -> bool:
    """People choose these, so they are shorter than tokens. A plain word cannot be told from an instruction."""
    if len(text) < 6 or not re.search("[A-Za-z]", text):
        return False
    inner = text.strip("*_!?")
    mixed = bool(re.search(r"[0-9!#$%&*@^+=~]", inner)) or len(re.findall(_CHANGE, inner)) > 3
    return mixed and _is_literal(text) and not _is_phrase(text)


def is_issued_once_joined(text: str) -> bool:
    return bool(re.match(ISSUED, "".join(text.split())))


def _is_literal(text: str) -> bool:
    """Not a link, an address, a variable, a call, the name of a password manager, or masked already."""
    return text.isascii() and "[masked" not in text and not _NOT_LITERAL.fullmatch(text)


def _is_phrase(text: str) -> bool:
    """Such as ask-the-helpdesk-24. A passphrase is made of words too, but of rarer ones."""
    words = re.split("[-_./]", text)
    return len(words) > 1 and all(map(_WORD.fullmatch, words)) and any(map(_EVERYDAY.fullmatch, words))
