"""What each kind of personal data or secret looks like. Where a pattern has a group `it`, only that is masked."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from rag_engine.language.masking import checksums, secrets


@dataclass(frozen=True)
class Rule:
    pattern: re.Pattern[str]
    holds: Callable[[str], bool]
    numeric: bool
    """Whether it is left alone where the words before it, or its header, call it an order number or the like."""


# Not \b, which finds no boundary between a Chinese character and a digit. Nor inside a longer number or code.
_START, _END = r"(?<![A-Za-z0-9_])(?<![0-9][.,-])", r"(?![A-Za-z0-9_]|[.,-][0-9])"
_GAP = "[ \u00a0\u2009\u202f\u2011\u2013-]"

PASSWORD_WORDS = "password|passwd|passphrase|passcode|passwort|pwd"
TOKEN_WORDS = "(?:api|access|secret|account)[ _-]?key|secret|token"
CARD_WORDS = "card|creditcard|cc|pan|visa|mastercard|amex"
ID_WORDS = (
    r"ssn|sin|bsn|cpf|tfn|nino|aadhaar|steuer-?id\w{0,30}|national id|マイナンバー|個人番号"
    r"|(?:social (?:security|insurance)|national insurance|ni)(?= ?(?:number|no|#))"
)
REFERENCE_WORDS = "order|invoice|tracking|ticket|serial|part|sku|isbn|imei|ean|po|ref|reference|case"
_REFERENCE = re.compile(rf"(?i)\b(?:{REFERENCE_WORDS})(?: ?(?:number|no|nr|id|is|was))*[ .:#-]*$")
# In "the card used for that invoice is", the number that follows is the card's.
_SUBJECT = re.compile(
    rf"(?i)\b(?:{CARD_WORDS}|{ID_WORDS}) (?:[a-z]+ ){{0,3}}(?:for|on|of|with|in|to) (?:[a-z]+ ){{0,3}}"
    rf"(?:{REFERENCE_WORDS})(?: ?:| is| was| -)[ :]*$"
)
_ASSIGNED = r"""["']?(?: {0,3}[:=]| is:?) {0,3}"""
# It ends at a closing quote, at the semicolon of a connection string, or before the sentence's punctuation.
_VALUE = (
    r"""["'`]?(?P<it>(?<=["'`])[^\s"'`]{6,200}+|(?<==)[^\s;"'`]{6,200}+|(?<![="'`])[^\s"'`]\S{4,200}[^\s.,;)"'`])"""
)


def follows_reference(text: str, start: int) -> bool:
    """Whether the words before `start` announce an order number or the like."""
    if not _REFERENCE.search(text, max(0, start - 40), start):
        return False
    return not _SUBJECT.search(text, max(0, start - 80), start)


def _rule(pattern: str, holds: Callable[[str], bool] = bool, *, numeric: bool = False) -> Rule:
    if numeric:
        pattern = f"{_START}(?:{pattern}){_END}"
    return Rule(re.compile(pattern), holds, numeric)


_ISSUERS = re.compile(
    r"4(?:\d{12}|\d{15}|\d{18})|(?:5[1-5]|2[2-7]|35)\d{14}|3[47]\d{13}|3[0689]\d{12}|6(?:011|[245]\d\d)\d{12,15}"
)


def _is_card(text: str) -> bool:
    return bool(_ISSUERS.fullmatch(checksums.digits_of(text))) and checksums.luhn(text)


_IBAN_LENGTHS = {
    15: "NO",
    16: "BE",
    18: "DK|FI|FO|GL|NL",
    19: "MK|SI",
    20: "AT|BA|EE|KZ|LT|LU|XK",
    21: "CH|HR|LI|LV",
    22: "BG|BH|CR|DE|GB|GE|IE|ME|RS|VA",
    23: "AE|GI|IL|IQ",
    24: "AD|CZ|ES|MD|PK|RO|SA|SE|SK|TN|VG",
    25: "LY|PT",
    26: "IS|TR",
    27: "FR|GR|IT|MC|MR|SM",
    28: "AL|AZ|BY|CY|DO|GT|HU|LB|PL|SV",
    29: "BR|EG|PS|QA|UA",
    30: "JO|KW|MU",
    31: "MT|SC",
    32: "LC",
    33: "RU",
}
_IBAN = "|".join(rf"(?:{countries})[0-9]{{2}}(?:{_GAP}?[A-Z0-9]){{{n - 4}}}" for n, countries in _IBAN_LENGTHS.items())
_KEY = r"[A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?(?: ?-{3,5})?"
_BASE64_LINES = r"(?:[A-Za-z0-9+/=]{40,}+(?:\s|\\n)*+)"
_KEY_START, _KEY_END = re.compile(rf"-{{3,5}} ?BEGIN {_KEY}"), re.compile(f"END {_KEY}")
_LONGEST_KEY = 20_100


def whole_keys(text: str) -> Iterator[tuple[int, int]]:
    """Each is found from its end. From every start, a text full of starts would be searched over and over."""
    searched = 0
    for end in _KEY_END.finditer(text):
        if start := _KEY_START.search(text, max(searched, end.start() - _LONGEST_KEY), end.start()):
            yield start.start(), end.end()
            searched = end.end()
        else:
            searched = end.start()


RULES: dict[str, list[Rule]] = {
    "key": [
        # The halves of a key that a page break has cut in two.
        _rule(rf"-{{5}}BEGIN {_KEY}(?:\s|\\n)*+{_BASE64_LINES}+"),
        _rule(rf"\A{_BASE64_LINES}++[A-Za-z0-9+/=]*+\s*+-{{5}}END {_KEY}"),
    ],
    "token": [
        # One that wraps, perhaps before enough of it has been seen to know it.
        _rule(
            rf"(?<![A-Za-z0-9_.-])(?:{secrets.PREFIX})[A-Za-z0-9_-]*+(?:\.[A-Za-z0-9_-]++)*+"
            rf"(?:(?:\.(?=\s\S{{16}}))?\s{{1,2}}{secrets.PIECE})++",
            secrets.is_issued_once_joined,
        ),
        _rule(rf"(?<![A-Za-z0-9_-])(?:{secrets.ISSUED})"),
        _rule(r"hooks\.slack\.com/(?:services|workflows|triggers)/(?P<it>[\w/]{20,})"),
        _rule(
            r"://[^\s/:@]{1,64}:(?P<it>[^\s/@\[]{3,128})@",
            lambda text: text.lower().strip("<>${}") not in ("password", "pass"),
        ),
        _rule(
            r"""(?<!\S)(?:-[uU] ?|--(?:proxy-)?user[ =])["']?[^\s:"']{1,64}:(?P<it>[^\s"'`]{6,200}+)""",
            secrets.is_password,
        ),
        _rule(rf"(?i)(?:{PASSWORD_WORDS}){_ASSIGNED}{_VALUE}", secrets.is_password),
        _rule(rf"(?i)(?:{TOKEN_WORDS}){_ASSIGNED}{_VALUE}", secrets.is_token),
        _rule(
            rf"""(?i)(?:(?:{TOKEN_WORDS}|password)["']? ?(?:[:=|]|is) ?["']?|\bBearer )"""
            r"(?P<it>(?!http)[A-Za-z0-9+/_~.=-]{15,}[A-Za-z0-9=])",
            secrets.is_random,
        ),
        _rule(rf"\[masked secret\](?:\s{{1,2}}{secrets.PIECE})++"),
    ],
    "iban": [_rule(rf"(?ai)(?<![A-Z0-9])(?=[A-Z]{{2}}[0-9]{{2}})(?:{_IBAN})(?![A-Z0-9])", checksums.iban)],
    "national_id": [
        _rule(
            r"(?!000|666|9)\d{3}[-\u2011\u2013](?!00)\d\d[-\u2011\u2013](?!0000)\d{4}", numeric=True
        ),  # United States
        _rule(r"[A-CEGHJ-PR-TW-Z][A-CEGHJ-NPR-TW-Z] ?\d\d ?\d\d ?\d\d ?[A-D]", numeric=True),  # United Kingdom
        _rule(r"\d\d(?:0[1-9]|1[0-2])[0-3]\d ?- ?[1-8]\d{6}", numeric=True),  # South Korea
        _rule(r"[1-8]\d{5}(?:19|20)\d\d[01]\d[0-3]\d{4}[\dXx]", checksums.chinese_id, numeric=True),
        _rule(r"(?:\d{8}|[XYZ]-?\d{7})-?[A-Z]", checksums.spanish_id, numeric=True),
        _rule(r"[12] ?\d\d ?[01]\d ?\d\d ?\d{3} ?\d{3} ?\d\d", checksums.french_id, numeric=True),
        _rule(r"[A-Z]{6}\d\d[A-EHLMPRST]\d\d[A-Z]\d{3}[A-Z]", numeric=True),  # Italy
        _rule(r"\d{3}\.\d{3}\.\d{3}-\d\d", numeric=True),  # Brazil
        # Bare digits, which only the words before them identify.
        _rule(
            r"(?:\b(?:SSN|SIN|BSN|CPF|TFN)\b|(?i:social (?:security|insurance)|national id|aadhaar|steuer-?id\w{0,30})"
            r"|マイナンバー|個人番号)(?i: ?(?:number|no|is))*[ .:#：は]{0,3}(?P<it>\d(?:[ -]?\d){8,11})(?!\d)"
        ),
    ],
    "card": [
        _rule(
            rf"\d{{13,19}}|\d{{4}}(?:{_GAP}\d{{4}}){{3}}|\d{{4}}{_GAP}\d{{6}}{_GAP}\d{{4,5}}|\d{{4}}(?:\.\d{{4}}){{3}}",
            _is_card,
            numeric=True,
        ),
        _rule(rf"\d{{4}}(?:{_GAP}\d{{4}}){{2}}{_GAP}(?:\d{{4}}{_GAP})?\d{{3}}", _is_card, numeric=True),
    ],
    "email": [
        # With any number or address that is run on to it, which would otherwise be masked only the next time.
        _rule(
            r"(?a)(?<![\w.+-])[\w.+-]{1,64}@[A-Za-z0-9-]{1,63}(?:\.[A-Za-z0-9-]{1,63})*\.[A-Za-z]{2,}"
            r"(?:(?:[\w.+-]{0,64}@|[.-]?[\d_])(?:[\w.+@-]*\w)?)?"
        )
    ],
    "phone": [
        _rule(
            r"\+\d{1,3}(?:[ .-]?\(?\d{1,4}\)?){2,6}|(?:1[ .-])?(?:\(\d{3}\) ?|\d{3}[ .-])\d{3}[ .-]\d{4}"
            r"|(?<!\d )\(?0\d{1,4}\)?[ /-]\d{3,4}[ -]?\d{3,4}|0\d(?:[ .]\d\d){4}|1[3-9]\d[ -]\d{4}[ -]\d{4}",
            lambda text: 9 <= len(checksums.digits_of(text)) <= 15,
            numeric=True,
        )
    ],
}
