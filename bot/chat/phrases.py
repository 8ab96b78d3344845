"""The sentences that belong to no feature."""

FAILED = "Sorry, something went wrong and I could not finish that. Try again, and tell an admin if it keeps failing."
NOT_OFFERED = "That is no longer available."
REPLYING_PRIVATELY = "I will reply in a direct message."
NO_PRIVATE_ROUTE = (
    "My reply is private, and I could not send it to you. "
    "Find me under Apps, add me for yourself, and try again in our direct chat."
)
TOO_FAST = "You have asked more questions in a minute than I may take from one person. Try again in {wait}."
TOO_BUSY = "I am getting more questions than I may take in a minute. Try again in {wait}."
BUDGET_SPENT = "Today's budget for written answers is spent. Try again after midnight UTC, in {wait}."


def count_of(count: int, noun: str) -> str:
    if count == 1:
        return f"1 {noun}"
    return f"{count} {noun}s"
