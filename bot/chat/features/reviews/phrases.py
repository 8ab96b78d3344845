"""The sentences about reviews and verified answers."""

CAUTION = "I am not sure of this answer. Check the sources before you rely on it."
MAY_NOT_FIT = "I am not sure that this answers your question."
DRAFT = "Draft: nobody has checked this yet. Do not rely on it until it is approved."
WHAT_BUTTONS_DO = "If you know that this is right, choose Approve. If you know better, choose Revise."
OR_ASK_AN_EXPERT = "If you cannot tell, ask an expert."
AFTER_REJECTION = "Ask me again in other words, or with more detail."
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
WITH_OWNERS = "I am not sure of my answer, so I have asked those who look after {topic}. Their reply will come here."
REFERRED_TO_OWNERS = "Those who look after {topic} have this question. Their reply will come where it was asked."
HELD_BY = "It is with"
AND_OTHERS = "Others who have it too: {count}"
TOPIC = "Topic: {topic}"
ASKED_HERE = "Asked here: {link}"
QUESTION_ALONE = "What I found is in documents that you may not read, so you get only the question."
WRITE_ANSWER = "Write an answer"
ONLY_ANSWER = "You may not read the documents behind this draft, so you can only write an answer of your own."
NOTHING_TO_APPROVE = "Vouch found no answer, so there is nothing to approve. Write an answer instead."
NOBODY_TO_ASK = "Nobody is named to take this question, so I cannot pass it on. Ask a colleague, or tell an admin."
WHAT_ABOUT = "What is it about? Write your question here, and I will pass it on to the right person."
MAY_I_PASS_ON = "Shall I pass this question on, with what I found? If you mean another, ask me that first.\n{question}"
VERDICT_BELOW = "A reviewer has looked at this question. The reply follows."
UNANSWERED = "No reviewer has answered this question in time. Ask a colleague, or ask me again later."
NO_REVIEWER_MAY_READ = "No reviewer can be shown the documents behind this answer, so I cannot pass it on."
NO_REVIEWER_REACHED = "I cannot reach any reviewer, so I have not passed this on. Tell an admin: my log has the cause."
MAY_I_REFER = "Sorry that my answer did not help. Shall I show the question and the answer to the reviewers?"
DISLIKE_REFERRED = "Sorry that my answer did not help. I have passed it to the reviewers."
COMMENT = "Comment for the reviewers, who will see the question"
REASONS = {
    "draft": "Draft for review:",
    "expert": "An expert is wanted for:",
    "disliked": "Thumbs-down on:",
    "unanswered": "I found no answer to:",
}
REMINDER = "Reminder. "
ALSO_ASKED = "Others who asked the same, and will get your verdict: {count}"
WORDING = "The question, worded for everyone"
WORD_THE_QUESTION = "Word the question as everyone may see it."
NOT_SHARED = "This was asked in private. It is reused only if you reword the question and share it."
SHARED_NARROWLY = "It is reused only where it was asked, until you share it with the company."
SHARED = "Shared. It is reused for everyone who may read its evidence."
SHARED_WITH_READERS = "It draws on something that not everyone may read, so it is reused only for those who may."
FOR_YOU_ALONE = "It is reused only for the person who asked, until you reword the question and share it."
CHANGE_SOURCE = "Change source"
SOURCE = "Title or file name of the document to cite. Leave it empty to cite none"
UNKNOWN_SOURCE = "There is no document “{name}” that everyone who gets this answer may read."
CLOSEST_SOURCES = "These come closest: {titles}"
SEVERAL_SOURCES = "Several documents are called “{name}”. Give one's id: {documents}"
NOT_OWN_WORDS = "This answer is in my words, and cites what I drew on. Write your own text to choose its source."
WRITE_FOR_ALL = "Everyone in the company can get the answer that you write. I will show it to you in a direct message."
ONLY_REVIEWERS_WRITE = "Only a reviewer can write a verified answer."
OTHERS_ANSWER = "That question has a verified answer that other reviewers look after. Ask them to change it."
WORDINGS = "Further wordings of the question, one on each line"
OWNER = "Owner, who is asked when it needs a check"
EXPIRY = "Last day on which it is reused"
ALSO_FOR = "Also given for: {wordings}"
OWNED_BY = "Owner:"
REUSED_UNTIL = "Expiry: {day}"
ID = "Id: {id}"
EXPIRED_ON = "Its expiry, {day}, has passed. Keep drops the expiry, and Update can set a new one."
EMPTY_ANSWER = "The answer is empty. Write it as it should read."
LONG_WORDINGS = "A further wording may have {one} characters, and all together {all}. Shorten them."
NOT_A_PERSON = "{name!r} is not a person's id. Give a Slack member id such as U012AB3CD, or teams:ID."
UNKNOWN_OWNER = "I do not know that owner. Choose someone who has Vouch."
CHANGED_MEANWHILE = "This answer has changed since you opened it. Look at it as it is now, and then try again."
FOR_THE_COMPANY_ONLY = "Only the terminal can write an answer for less than the whole company. Clear its audience."
NOT_SAVED = "Nothing was saved. You wrote:"
SUSPENSIONS = {
    "changed": "Its evidence has changed.",
    "contradicted": "A newer document contradicts it.",
    "removed": "A source that it cited was removed.",
    "expired": "It cites no document, and is due for a check.",
}
BEARS_ON = "It cites no document, and new text bears on its question. It stays in use. Is it still right?"
UNDISPUTED = "No document disputes it any more, so it is in use as it was."
TEXT_ERASED = "Its text was erased with the document that it quoted."
RETIRED = "The verified answer to this question is retired: {question}"
NOTHING_VERIFIED = "There are no verified answers that you review."
VERIFIED_USAGE = "{verified} WORD narrows the list. Also: {verified} add, edit ID, edit ID TEXT, keep ID, retire ID."
REJECTED_BY_REVIEWER = "A reviewer found my answer wrong, and I have no other. Ask a colleague, or ask in other words."
KEEP_QUOTES_ANEW = "This answer is a quote, so Keep makes it quote what its own document says now."
NEWER_CARD = "This verified answer has lapsed again. A newer card follows."
OVERTAKEN = "The documents have changed, so the question was answered again."
ONLY_ASKER = "Only the person who asked can use that button. Send me your own question in a direct message."
EMPTY_REVISION = "The revision is empty. Write the answer as it should read."
EVIDENCE_CHANGED = "The documents behind this draft have changed, so I am answering the question again."
ANSWER_GONE = "That answer is no longer available. Ask the question again."
