"""From a question to an answer. The steps' signatures are the graph."""

import logging
from dataclasses import replace

from workflows import Workflow, step
from workflows.events import Event, StartEvent, StopEvent

from rag_engine.answer import Draft, Status
from rag_engine.answering import confidence
from rag_engine.answering.as_of import at_its_date
from rag_engine.answering.both_sides import with_both_sides
from rag_engine.answering.compare import answer_about_changes
from rag_engine.answering.grade import grade as grade_passages
from rag_engine.answering.ground.check import find_flaws, naming_flaws
from rag_engine.answering.ground.claims import Claim, cited_passages
from rag_engine.answering.inquiry import Evidence, Inquiry
from rag_engine.answering.planner import Plan
from rag_engine.answering.quote import quote
from rag_engine.answering.recall import verified_answer
from rag_engine.answering.research.loop import research
from rag_engine.answering.research.synthesis import keeping_findings, with_web
from rag_engine.answering.research.tools import Memory
from rag_engine.answering.rewrite import rewrite
from rag_engine.answering.search_web import search_web
from rag_engine.answering.survey import list_topics, survey
from rag_engine.answering.understand import own_words, plan_and_search
from rag_engine.answering.write import Brief, write
from rag_engine.language.phrases import Phrase, phrase, small_talk
from rag_engine.models.claude import Claude
from rag_engine.models.claude_failures import Declined, ModelError
from rag_engine.retrieval.query import Query

log = logging.getLogger(__name__)


class Found(Event):
    evidence: Evidence


class Grade(Found):
    tried: list[str]


class Rewrite(Found):
    tried: list[str]
    missing: str


class Research(Found):
    plan: Plan


class Survey(Found):
    pass


class SearchWeb(Found):
    pass


class Quote(Found):
    lead: Phrase
    ceiling: float = 1


class Write(Found):
    brief: Brief
    memory: Memory | None = None

    @property
    def web(self) -> list[Draft]:
        return [found for found in self.memory.web.values() if found] if self.memory else []


class Ground(Event):
    attempt: Write
    claims: list[Claim]


class GiveUp(Event):
    pass


class AnswerWorkflow(Workflow):
    def __init__(self, inquiry: Inquiry, claude: Claude | None) -> None:
        super().__init__(timeout=None)  # Every call to a model or the database has its own limit.
        self.inquiry, self.settings, self._claude = inquiry, inquiry.settings, claude
        self.plan: Plan | None = None

    def claude(self) -> Claude:
        assert self._claude, "without a key, `understand` leads only to `quote`"
        return self._claude

    @step
    async def understand(self, _: StartEvent) -> Grade | Research | Survey | SearchWeb | Quote | StopEvent:
        inquiry = self.inquiry
        if reply := small_talk(inquiry.question):
            return self.finish(Draft(text=reply), "chitchat", 1)
        if known := await answer_about_changes(inquiry, self._claude) or await verified_answer(inquiry):
            return StopEvent(known)
        if not self._claude:
            return Quote(evidence=await at_its_date(inquiry, await inquiry.gather(inquiry.query)), lead="quoting")
        self.plan, evidence = await plan_and_search(inquiry, self.claude())
        if not (plan := self.plan):
            return Survey(evidence=evidence) if evidence.communities else Grade(evidence=evidence, tried=[])
        if plan.route == "harmful":
            return self.finish(own_words("refused", inquiry.question, plan), "refused", 0)
        if inquiry.query.text != inquiry.question and (known := await verified_answer(inquiry)):
            return StopEvent(known)
        clear_cut = evidence.confidence >= confidence.DELIVER
        if plan.route == "chitchat" and not (clear_cut and not evidence.query.context):
            return self.finish(own_words("hello", inquiry.question, plan), "chitchat", 1)
        if plan.route == "web" and self.settings.answers.web_search and not clear_cut:
            return SearchWeb(evidence=evidence)
        if evidence.communities:
            return Survey(evidence=evidence)
        return (
            Research(evidence=evidence, plan=plan)
            if plan.complexity == "complex"
            else Grade(evidence=evidence, tried=[])
        )

    @step
    async def grade(self, found: Grade) -> Write | Rewrite | GiveUp:
        inquiry, evidence, passages = self.inquiry, found.evidence, found.evidence.passages
        if not passages:
            return GiveUp()
        # A rewritten query can match a passage well and still miss the question, so its evidence is never clear-cut.
        if found.tried or evidence.confidence < confidence.DELIVER:
            call = grade_passages(self.claude(), inquiry.usage, inquiry.query.text, inquiry.showing(passages))
            if grade := await inquiry.attempt("grade", call):
                inquiry.note("grade", grade.verdict)
                if grade.verdict == "insufficient":
                    tried = [*found.tried, evidence.query.text]
                    again = len(tried) <= self.settings.answers.rewrites
                    return Rewrite(evidence=evidence, tried=tried, missing=grade.missing) if again else GiveUp()
                passages = [passage for n, passage in enumerate(passages, 1) if n in grade.useful] or passages
        return Write(evidence=evidence, brief=Brief(inquiry.question, passages, inquiry.history))

    @step
    async def rewrite(self, found: Rewrite) -> Grade | GiveUp:
        inquiry, keywords = self.inquiry, self.plan.keywords if self.plan else []
        call = rewrite(self.claude(), inquiry.usage, inquiry.query.text, found.tried, keywords, found.missing)
        if not (query := await inquiry.attempt("rewrite", call)):
            return GiveUp()
        inquiry.note("rewrite", query)
        return Grade(evidence=await inquiry.gather(Query(query), found.evidence.tags), tried=found.tried)

    @step
    async def research(self, task: Research) -> Write:
        inquiry = self.inquiry
        memory = await research(inquiry, self.claude(), task.plan, task.evidence)
        brief = Brief(inquiry.question, memory.for_synthesis(), inquiry.history, memory.findings)
        return Write(evidence=task.evidence, brief=brief, memory=memory)

    @step
    async def survey(self, task: Survey) -> Write:
        inquiry = self.inquiry
        memory = await survey(inquiry, self.claude(), task.evidence)
        brief = Brief(inquiry.question, memory.for_synthesis(), inquiry.history, memory.findings)
        return Write(evidence=task.evidence, brief=brief, memory=memory)

    @step
    async def search_web(self, task: SearchWeb) -> Grade | StopEvent:
        inquiry = self.inquiry
        if found := await inquiry.attempt("web", search_web(self.claude(), inquiry.usage, inquiry.query.text)):
            inquiry.note("web", f"pages cited: {len(found.citations)}")
            return self.deliver(None, confidence.UNCHECKED, [found])
        return Grade(evidence=task.evidence, tried=[])

    @step
    async def write(self, task: Write) -> Ground | Quote | GiveUp | StopEvent:
        inquiry, brief = self.inquiry, task.brief
        # Only what is likely to be delivered is shown before it has been checked.
        likely = confidence.status_of(task.evidence.confidence, self.settings.answers) == "answered"
        on_text = inquiry.on_text if likely and not brief.problems else None
        try:
            claims = (
                await write(self.claude(), inquiry.usage, brief, on_text) if inquiry.showing(brief.passages) else None
            )
        except ModelError as error:
            inquiry.failed("write", error)
            return Quote(evidence=task.evidence, lead="declined" if isinstance(error, Declined) else "unavailable")
        inquiry.note("write", "again, more strictly" if brief.problems else self.settings.claude.writer_model)
        if claims:
            return Ground(
                attempt=task, claims=claims if brief.problems else keeping_findings(claims, brief.findings or [])
            )
        return self.without_documents(task)

    @step
    async def ground(self, written: Ground) -> Write | Quote | GiveUp | StopEvent:
        inquiry, task, claims = self.inquiry, written.attempt, written.claims
        cited = cited_passages(claims)
        flaws = await find_flaws(inquiry, self.claude(), claims)
        if flaws and not task.brief.problems:
            return Write(evidence=task.evidence, brief=replace(task.brief, problems=flaws), memory=task.memory)
        if not cited and not task.web:
            log.warning("The writer cited nothing. `vouch doctor` checks the model and VOUCH_CITATION_MODE.")
            return Quote(evidence=task.evidence, lead="quoting", ceiling=confidence.DOUBTFUL)
        if not cited:
            return self.without_documents(task)
        evidence = task.memory.confidence(cited) if task.memory else task.evidence.confidence
        chance = confidence.after_grounding(evidence, inquiry.query.text, cited, flaws)
        draft = naming_flaws(claims, flaws or [], inquiry.question)
        draft, chance = await with_both_sides(inquiry, draft, chance, [*task.brief.passages, *task.evidence.passages])
        return self.deliver(draft, chance, task.web)

    @step
    async def quote(self, found: Quote) -> GiveUp | StopEvent:
        if communities := found.evidence.communities:
            leads: list[Phrase] = ["topics"] if found.lead == "quoting" else [found.lead, "topics"]
            draft = list_topics(communities, "\n".join(phrase(lead, self.inquiry.question) for lead in leads))
            return self.deliver(draft, min(found.evidence.confidence, found.ceiling), [])
        if found.evidence.confidence < confidence.USABLE:
            return GiveUp()
        draft = quote(found.evidence.excerpts, phrase(found.lead, self.inquiry.question))
        passages = [*(excerpt.hit.passage for excerpt in found.evidence.excerpts), *found.evidence.passages]
        draft, chance = await with_both_sides(self.inquiry, draft, found.evidence.confidence, passages)
        return self.deliver(draft, min(chance, found.ceiling), [])

    @step
    async def give_up(self, _: GiveUp) -> StopEvent:
        if self.inquiry.declined:
            return self.finish(own_words("refused", self.inquiry.question, None), "refused", 0)
        return self.finish(own_words("not_found", self.inquiry.question, self.plan), "not_found", 0)

    def without_documents(self, task: Write) -> GiveUp | StopEvent:
        return self.deliver(None, confidence.UNCHECKED, task.web) if task.web else GiveUp()

    def deliver(self, draft: Draft | None, chance: float, web: list[Draft]) -> StopEvent:
        if web or not draft:  # Vouch cannot check a web page, so it never delivers one as confident.
            draft, chance = (
                with_web(draft, web, phrase("web", self.inquiry.question)),
                min(chance, confidence.UNCHECKED),
            )
        return self.finish(draft, confidence.status_of(chance, self.settings.answers), chance)

    def finish(self, draft: Draft, status: Status, chance: float) -> StopEvent:
        return StopEvent(self.inquiry.conclude(draft, status, chance))
