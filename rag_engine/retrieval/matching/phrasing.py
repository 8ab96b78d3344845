"""The stock phrases of English questions: greetings, ways of asking, and ways of saying "may" and "must"."""

import unicodedata

import regex

from rag_engine.language.number_words import number_words

_NUMBERS = number_words(2, 12)
_BE = "(?:is|are|am|was|were|will)"
_AUX = rf"(?:{_BE}|do|does|did|can|could|may|must|should|would|shall|has|have)"
_REWRITES = [
    (regex.compile(rf"(?<!\w)(?:{pattern})(?!\w)"), replacement)
    for pattern, replacement in (
        (r"can'?t|cannot", "can not"),
        (r"won'?t", "will not"),
        (r"(do|does|did|is|are|was|were|has|have|should|would|could|must)n'?t", r"\1 not"),
        (r"(what|who|where|when|how|there)'?s|(it)'s", r"\1\2 is"),
        (r"i'?m", "i am"),
        (r"(\w+)'re", r"\1 are"),
        (r"(\w+)'(?:s|d|ve|ll)", r"\1"),
        (r"(\d+),(\d{3})", r"\1\2"),
        (r"401 ?\(?k\)?", "401k"),
        *((name, str(number)) for number, name in enumerate(_NUMBERS, 2)),
        (r"^\W*(?:hi|hello|hey|good morning)(?: all| team| everyone| there| folks)?", ""),
        (r"(?:quick|silly|dumb) question|thanks(?: in advance)?|thank you|pls|plz|please|by the way|btw|sorry", ""),
        (r"(?:can|could|would) (?:you|someone|anyone|somebody) +(?:tell me|explain|remind me|let me know)", ""),
        (r"(?:does |do )?(?:anyone|anybody|you) know|any idea|(?:i was |i am |just )?wondering", ""),
        (r"i (?:would )?(?:like|want|need) to know|^tell me|^explain", ""),
        (r"i (?:would )?(?:like|want|need)(?: to)?(?=.*[.,;?-] *(?:how|what|who|where)\b)", ""),
        # Names that are spelt like small words.
        (r"the us|u\.s\.?|us(?= (?:office|employee|staff|team|holiday|citizen)s?\b)", "usa"),
        (r"(in|of|for|until|by|from|before|after|since) may", r"\1 maymonth"),
        (r"(plan|tier|building|type|class|grade|level|option|band|floor|wing|zone|block) ([ai])(?! new)", r"\1 \2_"),
        (rf"(?<={_AUX} )it(?! (?:support|team|help|department))|it(?= {_AUX}\b)", ""),
        (r"(?<!(?:with|to|from|contact|call|ask|reach|in|for) )it(?=\W*$|\W+(?:to|for|from|in|on|back|up|if)\b)", ""),
        (r"it", "infotech"),
        (r"(this) (year|month|week|quarter)", r"\1_ \2"),
        (r"one(?= (?:year|month|week|day|hour))", "1"),
        (r"(?<=can )(?:anyone|anybody|everyone)", "everyone"),
        (r"(?:company|corporate) (?=car|card|credit|holiday|account)(\w+)", r"corporate_ \1"),
        (r"covered under", "covered by"),
        (r"(?<=\bi .*)(?:their|his|her|someone|somebody)", "someone_"),
        (r"payday|pay day", "pay"),
        (r"how many (?:days|weeks|months)(?! off)", "how many timespans"),
        (r"how many(?=(?: \w+){1,2} days)(.*?) days", r"how many timespans\1 days"),
        (r"(vacation|holiday|pto|leave) days?", r"\1"),
        (r"sick (?:days?|time)", "sick leave"),
        (r"(how many timespans(?: \w+){1,2}) days(?! off)", r"\1"),
        (r"days? (?:of|for)(?= (?:\w+ )?(?:vacation|holiday|pto|leave))", ""),
        (r"(?:at|for) work(?=\W*$)|(?:work|corporate)(?= (?:laptop|phone|email|computer))", "company"),
        # The story goes after the question, where it is in "Who do I ask if my chair is broken?"
        (rf"^(.+?)[,.;:] *(?:so |and )?((?:how|what|who|where|when|why|{_AUX}) .*\w)", r"\2 \1"),
    )
]
# In order: the first that fits names what is asked for, and is cut from the text.
_ASKS = [
    (ask, regex.compile(rf"\b(?:{pattern})\b"))
    for ask, pattern in (
        ("deadline", r"deadline|due date|due|by when|by what date|cut ?off(?: date)?|how late"),
        ("frequency", r"how (?:often|frequently|regularly)|frequency"),
        ("duration", r"how (?:long|soon|quickly|fast|much time)|(?<=what (?:is|are) the )(?:length|duration)"),
        ("days", r"how many timespans"),
        ("count", r"how many|(?<=what is the )number(?= of)"),
        ("amount", r"how (?:much|big|large|high)|(?<=what (?:is|are) .*)(?:amount|size(?= of))"),
        ("process", r"how (?:do|does)(?! (?:i|we|you|that|work)\b)(?= .* work$)"),
        ("why", r"why|how come|what is the reason"),
        ("how", r"how|what (?:is|are) the (?:\w+ )?(?:process|procedure|steps|way)(?= (?:to|for|of))"),
        ("how", rf"what {_AUX} (?:i|we) (?:need to |have to )?do|what to do|what now|what steps"),
        ("who", r"who(?:m|se)?|(?:which|what) person"),
        ("where", r"where"),
        ("when", rf"(?:what|which) (?:time|date|day)(?= {_AUX}| of)|^when(?! (?:i|we)\b)|when(?= {_AUX})|date(?= of)"),
        ("process", r"what(?= is .* (?:process|procedure)$)"),
        ("policy", r"what(?= (?:is|are) .*(?:policy|rules|guidelines)\b)"),
        ("what", r"what|which"),
        ("whether", rf"^(?:{_AUX}|if|whether)|{_AUX}(?= (?:i|we|there)\b)"),
    )
]
_EMPTY_VERB = {
    "process": regex.compile(r"\bwork$"),
    "how": regex.compile(r"(?<=does|that) work$"),
    "duration": regex.compile(r"\blasts?$"),
}
_BRITISH = regex.compile(r"(?<=\w{3})(?:is(?=e[ds]?$|ing$|ation)|our(?=s?$)|ence(?=s?$)|tre(?=s?$))")
_SPELLINGS = {"is": "iz", "our": "or", "ence": "ense", "tre": "ter"}
_PAST = regex.compile(r"^ ?(?:was|were|did)\b")
_MUST = regex.compile(
    r"\b(?:must|should|(?:have|has) to|need(?:s|ed)?|required?|requires|mandatory|compulsory|necessary|obliged"
    r"|supposed|expected)\b(?: to\b)?"
)
_MAY = regex.compile(r"\b(?:can|could|may|allow(?:s|ed)?|permitted|possible|ok|okay|acceptable|alright)\b(?: to\b)?")


def spelt_out(question: str) -> str:
    text = unicodedata.normalize("NFKC", question).replace("’", "'")
    if not text.isupper():
        text = regex.sub(r"\bUS\b", "USA", regex.sub(r"\bIT\b", "infotech", text))
    text = " ".join(text.casefold().split())
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    return text


def american(word: str) -> str:
    return _BRITISH.sub(lambda found: _SPELLINGS[found[0]], word)


def ask_of(text: str) -> tuple[str, bool, str]:
    """What is asked for, whether in the past tense, and the remaining text. Bare keywords ask "what"."""
    for ask, pattern in _ASKS:
        if found := pattern.search(text):
            rest = text if ask == "whether" else f"{text[: found.start()]}{text[found.end() :]}"
            past = bool(_PAST.match(text if ask == "whether" else text[found.end() :]))
            if ask in _EMPTY_VERB:
                rest = _EMPTY_VERB[ask].sub("", rest)
            # "Who approves it, and when?" is two questions.
            second = regex.search(r"\b(?:and|or) (how|who|when|where|why|what)\b", text)
            return f"{ask} and {second[1]}" if second else ask, past, rest
    return "what", False, text


def stance_of(text: str, ask: str) -> tuple[str, str]:
    """Whether the question is about what one must do, may do or neither, and the text with plain auxiliaries."""
    stance = "must" if _MUST.search(text) else "may" if _MAY.search(text) else ""
    for pattern in (_MUST, _MAY):
        text = pattern.sub(lambda found: "can" if found[0] in ("must", "should", "can", "could", "may") else "", text)
    return "" if ask in ("how", "where", "deadline") else stance, text
