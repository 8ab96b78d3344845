"""Vouch's fixed sentences in chat."""

CAUTION = "I am not sure of this answer. Check the sources before you rely on it."
DRAFT = "Draft: nobody has checked this yet. Do not rely on it until it is approved."
WITHDRAWN = {"rejected": "This answer was rejected.", "superseded": "This reply is replaced by a new search."}
VERDICTS = {
    "approved": "Approved by",
    "revised": "Revised by",
    "rejected": "Rejected by",
    "superseded": "Searched again by",
}
TERMINAL_USER = "a reviewer at the terminal"
ALREADY_DECIDED = "This has already been decided."
NOT_YOURS = "Only the person who asked, or a reviewer, can decide on this answer."
ONLY_REVIEWERS = "Only a reviewer can decide on this."
OUTDATED = "Outdated: do not rely on this answer any more."
WITH_REVIEWERS = "I am not sure of my answer, so I have asked the reviewers. Their reply will come here."
REFERRED = "The reviewers have this question. Their reply will come where it was asked."
VERDICT_BELOW = "A reviewer has looked at this question. The reply follows."
UNANSWERED = "No reviewer has answered this question in time. Ask a colleague, or ask me again later."
NO_REVIEWER_MAY_READ = "No reviewer can be shown the documents behind this answer, so I cannot pass it on."
NO_REVIEWER_REACHED = "I cannot reach any reviewer, so I have not passed this on. Tell an admin: my log has the cause."
MAY_I_REFER = "Sorry that my answer did not help. Shall I show the question and the answer to the reviewers?"
DISLIKE_REFERRED = "Sorry that my answer did not help. I have passed it to the reviewers."
COMMENT = "Comment for the reviewers, who will see the question"
REASONS = {"draft": "Draft for review:", "expert": "An expert is wanted for:", "disliked": "Thumbs-down on:"}
REMINDER = "Reminder. "
ALSO_ASKED = "Others who asked the same, and will get your verdict: {count}"
WORDING = "The question, worded for everyone"
WORD_THE_QUESTION = "Word the question as everyone may see it."
NOT_SHARED = "This was asked in private. It is reused only if you reword the question and share it."
SHARED_NARROWLY = "It cites no document, so it is reused only where it was asked, until you share it with the company."
SHARED = "Shared. It is reused for everyone who may read its evidence."
LAPSES = {
    "changed": "Its evidence has changed.",
    "removed": "A source that it cited was removed.",
    "expired": "It cites no document, and is due for a check.",
}
TEXT_ERASED = "Its text was erased with the document that it quoted."
RETIRED = "The verified answer to this question is retired: {question}"
NOTHING_VERIFIED = "There are no verified answers that you review."
VERIFIED_USAGE = "{verified} WORD narrows the list. Also: {verified} edit ID TEXT, keep ID, retire ID."
NOTICES = {
    "correction": "Correction: my earlier answer is outdated.",
    "late": "A new document answers your earlier question.",
}
MUTED = (
    "I will not send you corrections or late answers. Old answers are still marked as outdated. {unmute} undoes this."
)
UNMUTED = "I will send you corrections and late answers again."
REJECTED_BY_REVIEWER = "A reviewer found my answer wrong, and I have no other. Ask a colleague, or ask in other words."
KEEP_QUOTES_ANEW = "This answer is a quote, so Keep makes it quote the new text."
NEWER_CARD = "This verified answer has lapsed again. A newer card follows."
OVERTAKEN = "The documents have changed, so the question was answered again."
ONLY_ASKER = "Only the person who asked can use that button. Send me your own question in a direct message."
EMPTY_REVISION = "The revision is empty. Write the answer as it should read."
EVIDENCE_CHANGED = "The documents behind this draft have changed, so I am answering the question again."
ANSWER_GONE = "That answer is no longer available. Ask the question again."
LIMITED = "Here I use only documents that everyone in this conversation may read. I can use yours in a direct message."
TOO_FAST = "You have asked more questions in a minute than I may take from one person. Try again in {wait}."
TOO_BUSY = "I am getting more questions than I may take in a minute. Try again in {wait}."
BUDGET_SPENT = "Today's budget for written answers is spent. Try again after midnight UTC, in {wait}."
LATE = "Sorry for the delay. This answers a question from {age} ago."
FAILED = "Sorry, something went wrong and I could not finish that. Try again, and tell an admin if it keeps failing."

ANSWERING_PRIVATELY = "I am looking, and will answer in a direct message."
QUIZZING = "I am preparing your quiz, and will send it in a direct message."
ADDING = "I am adding that, and will send the receipt in a direct message."
REPLYING_PRIVATELY = "I will reply in a direct message."
NO_PRIVATE_ROUTE = (
    "My reply is private, and I could not send it to you. "
    "Find me under Apps, add me for yourself, and try again in our direct chat."
)
NO_FORM = "The form did not open. Try again."
NOTHING_TO_ADD = "Choose a file, or paste some text."
OFFER = "Shall I add {names} to the documents that I answer from?"
OFFER_TAKEN = "Adding {names}…"
OFFER_DECLINED = "I did not add {names}."
OFFER_CLOSED = "That offer is closed, or was made to someone else. Send me the file to add it."
NOT_PUBLISHED = "Only an admin can make a document company-wide, so this one was not shared with the company."
NO_DOCUMENTS = "There are no documents that you can read here yet. Add one with {ingest}."
REMOVE_WHAT = "Name the document to remove by its title or id. {docs} lists them."
NO_SUCH_DOCUMENT = "I found no document called {name} that you can read here. {docs} lists them."
WHICH_DOCUMENT = "Several documents are called {name}. Remove one by its id:"
NOT_OWNER = "Only the person who added {title}, or an admin, can remove it."
REMOVED = "Removed {title}, with its history and the stored answers that drew on it."
COMES_BACK = "It came from a source, and returns at the next sync unless it is deleted there too."
EMPTY_THREAD = "That thread has no text to save. I leave out my own answers, and files."

SOURCES_USAGE = "Use {sources} to list them, {sources} add URL, {sources} sync URL_OR_ID or {sources} remove URL_OR_ID."
NOT_A_SOURCE = (
    "Give a website's address, starting with https://. "
    "Only an admin can add a reader from VOUCH_READERS, and folders are added from the command line."
)
SYNCING = "I am syncing {name}, and will send you a receipt."
NO_SOURCES = "There are no sources that you can read here yet. Add a website with {sources} add URL."
NO_SUCH_SOURCE = "I found no such source that you can read here. {sources} lists them."
WHICH_SOURCE = "Several sources have that name. Choose one by its id:"
FOLDER_SOURCE = "That is a folder on the server. Sync or remove it from the command line."
NOT_SOURCE_OWNER = "Only the person who added {name}, or an admin, can sync or remove it."
SOURCE_REMOVED = "Removed {name} and its {documents}, with the stored answers that drew on them."
