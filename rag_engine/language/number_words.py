"""The English words for numbers, each with its value."""

_ONES = (
    "zero one two three four five six seven eight nine "
    "ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"

ONES = {word: value for value, word in enumerate(_ONES.split())}
TENS = {word: 10 * tens for tens, word in enumerate(_TENS.split(), 2)}
SCALES = {"hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9}


def number_words(first: int, last: int) -> list[str]:
    """The single words for the numbers from `first` to `last`, in order."""
    return [word for word, value in (ONES | TENS).items() if first <= value <= last]
