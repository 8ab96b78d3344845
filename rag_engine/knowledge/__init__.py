"""What Vouch knows: documents and their versions, answers, reviews, verified answers, conflicts and the graph."""

from rag_engine.knowledge.access import ExplainedGrant, Permissions, may_read, permissions_of
from rag_engine.knowledge.answers import (
    Reason,
    Record,
    ReviewState,
    history,
    load_record,
    open_reviews,
    record_as_given,
    save_answer,
)
from rag_engine.knowledge.cited_sections import CitedSection, cited_section
from rag_engine.knowledge.corrections import (
    Change,
    changed_evidence,
    changed_verdict,
    disputing_conflict,
    save_notice,
    stored_changes,
)
from rag_engine.knowledge.disputes import Dispute, open_disputes, overrule_retired
from rag_engine.knowledge.documents import (
    Document,
    document_text,
    file_name,
    find_documents,
    list_documents,
    remove_document,
)
from rag_engine.knowledge.evidence import Documents, quotes_superseded
from rag_engine.knowledge.passed_over import passed_over
from rag_engine.knowledge.reviews import cite, decide, decide_joined, refer, set_feedback
from rag_engine.knowledge.scope import Scope
from rag_engine.knowledge.threads import THREAD
from rag_engine.knowledge.vector_index import serving_index
from rag_engine.knowledge.verified import (
    Listed,
    Replaced,
    Stage,
    Support,
    Upkeep,
    Verified,
    count_hidden_verified,
    count_verified,
    find_verified,
    list_verified,
    renew,
    retire,
    reusable_verified,
    search_verified,
    set_support,
    set_upkeep,
    suspend_aged,
    verified_for,
    verify,
)
from rag_engine.knowledge.verified_index import index_verified
from rag_engine.knowledge.versions import Version, begin_due_versions, versions_of
from rag_engine.knowledge.watch import Watch, any_watched

__all__ = [
    "THREAD",
    "Change",
    "CitedSection",
    "Dispute",
    "Document",
    "Documents",
    "ExplainedGrant",
    "Listed",
    "Permissions",
    "Reason",
    "Record",
    "Replaced",
    "ReviewState",
    "Scope",
    "Stage",
    "Support",
    "Upkeep",
    "Verified",
    "Version",
    "Watch",
    "any_watched",
    "begin_due_versions",
    "changed_evidence",
    "changed_verdict",
    "cite",
    "cited_section",
    "count_hidden_verified",
    "count_verified",
    "decide",
    "decide_joined",
    "disputing_conflict",
    "document_text",
    "file_name",
    "find_documents",
    "find_verified",
    "history",
    "index_verified",
    "list_documents",
    "list_verified",
    "load_record",
    "may_read",
    "open_disputes",
    "open_reviews",
    "overrule_retired",
    "passed_over",
    "permissions_of",
    "quotes_superseded",
    "record_as_given",
    "refer",
    "remove_document",
    "renew",
    "retire",
    "reusable_verified",
    "save_answer",
    "save_notice",
    "search_verified",
    "serving_index",
    "set_feedback",
    "set_support",
    "set_upkeep",
    "stored_changes",
    "suspend_aged",
    "verified_for",
    "verify",
    "versions_of",
]
