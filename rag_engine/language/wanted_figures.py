"""Tells whether a text lacks the price, the count or the code that a question asks about.

The local models miss this: they take a lamp's brightness for its price, and ERR-4012 for ERR-4013.
"""

import re

from rag_engine.language.number_words import number_words

_CODE = re.compile(r"(?i)\b[a-z]{2,}[-_]?\d{3,}\b", re.ASCII)
_WANTS_PRICE = re.compile(
    r"(?i)\bhow much (?:is|are)\b|\b(?:how much|what)\b.*\bcosts?\W*$|\bhow much\b.*\bcosts?\b"
    r"|\bwhat(?:'s| is| are) the (?:\w+ )?(?:price|cost|fee)s?\b|\bprices?\W*$|多少钱|价格是|가격은|いくら"
)
_PRICE = re.compile(
    r"[$€£¥₩₹元円원%]|\b[A-Z]{3} ?\d|\d ?[A-Z]{3}\b|(?i:\b(?:dollars?|euros?|pounds?|cents?|free|no (?:cost|charge))\b"
    r"|\b(?:price|cost|fee|rate|amount|allowance|limit|budget)[^.\n]*\d)"
)
_WANTS_FIGURE = re.compile(r"(?i)\bhow (?:much|many)\b|多少|몇|며칠")
_FIGURE = re.compile(
    rf"(?i)\d|[一二两三四五六七八九十百千万]|\b(?:{'|'.join(number_words(1, 90))}|\w+teen"
    r"|hundred|thousand|million|half|once|twice|an? (?:day|week|month|year)|free|unlimited|no|none)\b"
)


def lacks_figure(question: str, text: str) -> bool:
    if _WANTS_PRICE.search(question):
        return not _PRICE.search(text)
    if _WANTS_FIGURE.search(question):
        return not _FIGURE.search(text)
    return False


def lacks_code(question: str, text: str) -> bool:
    known = re.sub(r"(?<=\D)[-_ ]", "", text).casefold()
    codes = [re.sub(r"[-_]", "", code).casefold() for code in _CODE.findall(question)]
    return bool(codes) and not any(re.search(rf"{code}(?!\d)", known) for code in codes)
