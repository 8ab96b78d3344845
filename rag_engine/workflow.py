"""From a question to an answer. The steps' signatures are the graph, and `answering/` says how each is done."""

import logging
from dataclasses import replace

from workflows import Workflow, step
from workflows.events import StopEvent

from rag_engine.answer import Draft, Verification
from rag_engine.answering import compare
from rag_engine.answering import events as to
from rag_engine.answering.both_sides import disputed_confidence, with_both_sides
from rag_engine.answering.caution import cites_doubtful_text, with_caution
from rag_engine.answering.confidence import DOUBTFUL, UNCHECKED, status_of
from rag_engine.answering.conversation import search_message
from rag_engine.answering.decide import conclude, without_hint
from rag_engine.answering.grade import grade_evidence
from rag_engine.answering.ground.check import check_answer, checked_draft
from rag_engine.answering.ground.claims import cited_passages
from rag_engine.answering.inquiry import Inquiry, Interpretation
from rag_engine.answering.plan import plan_and_search
from rag_engine.answering.quote import quote_evidence
from rag_engine.answering.recall import recall, verified_reply
from rag_engine.answering.rejections import was_overruled, was_rejected
from rag_engine.answering.replies import not_found_reply, refusal, small_talk_reply
from rag_engine.answering.research.loop import research
from rag_engine.answering.research.memory import Memory
from rag_engine.answering.rewrite import search_again
from rag_engine.answering.route import choose_route
from rag_engine.answering.search_web import answer_from_web, with_web
from rag_engine.answering.similar import with_similar
from rag_engine.answering.survey import survey
from rag_engine.answering.understand import interpret
from rag_engine.answering.write import Brief, write_answer
from rag_engine.language.change_questions import asks_for_changes
from rag_engine.language.dates import today
from rag_engine.language.phrases import small_talk
from rag_engine.models.claude import Claude
from rag_engine.models.claude_failures import Declined, ModelError

log = logging.getLogger(__name__)


class AnswerWorkflow(Workflow):
    def __init__(self, inquiry: Inquiry, claude: Claude | None) -> None:
        super().__init__(timeout=None)  # Every call to a model or the database has its own limit.
        self.inquiry = inquiry
        self._claude = claude

    def claude(self) -> Claude:
        assert self._claude, "without a key, `recall` leads only to `search` and `quote`"
        return self._claude

    # Questions that need no search.

    @step
    async def understand(self, event: to.Understand) -> to.SmallTalk | to.Compare | to.Recall:
        if self.inquiry.search_context.without_reranker:
            self.inquiry.trace.note("search", "without the reranker, which failed")
        meaning = interpret(self.inquiry, event.scope)
        if small_talk(self.inquiry.question):
            return to.SmallTalk(meaning=meaning)
        if asked := asks_for_changes(self.inquiry.question, today()):
            return to.Compare(meaning=meaning, asked=asked)
        return to.Recall(meaning=meaning)

    @step
    async def compare(self, event: to.Compare) -> to.Decide | to.Recall:
        if draft := await compare.describe_changes(self.inquiry, self._claude, event.meaning, event.asked):
            return to.Decide(meaning=compare.as_history(event.meaning), draft=draft, confidence=compare.CONFIDENCE)
        return to.Recall(meaning=event.meaning)

    @step
    async def recall(self, event: to.Recall) -> to.Decide | to.Search | to.MakePlan:
        meaning = await recall(self.inquiry, self._claude, event.meaning)
        if verified := verified_reply(meaning):
            return _verified(meaning, *verified)
        if self._claude:
            return to.MakePlan(meaning=meaning)
        return to.Search(meaning=meaning)

    # Finding the evidence.

    @step
    async def search(self, event: to.Search) -> to.Quote:
        meaning, [evidence, *further] = await search_message(self.inquiry, event.meaning)
        return to.Quote(meaning=meaning, evidence=evidence, further=further)

    @step
    async def plan(self, event: to.MakePlan) -> to.Refuse | to.RecallRephrased | to.Route:
        meaning, evidence = await plan_and_search(self.inquiry, self.claude(), event.meaning)
        if meaning.plan and meaning.plan.route == "harmful":
            return to.Refuse(meaning=meaning)
        if meaning.plan and meaning.query.text != self.inquiry.question:
            return to.RecallRephrased(meaning=meaning, evidence=evidence)
        return to.Route(meaning=meaning, evidence=evidence)

    @step
    async def recall_rephrased(self, event: to.RecallRephrased) -> to.Decide | to.Route:
        meaning = await recall(self.inquiry, self._claude, event.meaning)
        if verified := verified_reply(meaning):
            return _verified(meaning, *verified)
        return to.Route(meaning=meaning, evidence=event.evidence)

    @step
    async def route(self, event: to.Route) -> to.SmallTalk | to.SearchWeb | to.Survey | to.Research | to.Grade:
        meaning, evidence = event.meaning, event.evidence
        match choose_route(meaning.plan, evidence, web_search=self.inquiry.settings.searches_web):
            case "small_talk":
                return to.SmallTalk(meaning=meaning)
            case "search_web":
                return to.SearchWeb(meaning=meaning, evidence=evidence)
            case "survey":
                return to.Survey(meaning=meaning, evidence=evidence)
            case "research":
                return to.Research(meaning=meaning, evidence=evidence)
            case "grade":
                return to.Grade(meaning=meaning, evidence=evidence)

    @step
    async def grade(self, event: to.Grade) -> to.Write | to.Rewrite | to.GiveUp:
        inquiry, meaning, evidence = self.inquiry, event.meaning, event.evidence
        if not evidence.passages:
            return to.GiveUp(meaning=meaning, evidence=evidence)
        graded = await grade_evidence(inquiry, self.claude(), meaning, evidence, event.tried)
        if graded.next_search:
            return to.Rewrite(meaning=meaning, evidence=evidence, tried=event.tried, graded=graded)
        if not graded.passages:
            return to.GiveUp(meaning=meaning, evidence=evidence)
        brief = Brief(inquiry.question, graded.passages, inquiry.history, verdict=graded.verdict)
        return to.Write(meaning=meaning, evidence=evidence, brief=brief)

    @step
    async def rewrite(self, event: to.Rewrite) -> to.Grade:
        evidence = await search_again(self.inquiry, event.meaning, event.evidence, event.graded)
        return to.Grade(meaning=event.meaning, evidence=evidence, tried=(*event.tried, event.graded.next_search))

    @step
    async def research(self, event: to.Research) -> to.Write:
        return self._synthesise(event, await research(self.inquiry, self.claude(), event.meaning, event.evidence))

    @step
    async def survey(self, event: to.Survey) -> to.Write:
        return self._synthesise(event, await survey(self.inquiry, self.claude(), event.meaning, event.evidence))

    # Drafting a reply.

    @step
    async def search_web(self, event: to.SearchWeb) -> to.Decide | to.Grade:
        if found := await answer_from_web(self.inquiry.trace, self.claude(), event.meaning.query.text):
            return self._with_web(event.meaning, [found])
        return to.Grade(meaning=event.meaning, evidence=event.evidence)

    @step
    async def write(self, event: to.Write) -> to.Ground | to.Quote | to.Decide | to.GiveUp:
        self.inquiry.trace.note_found(event.brief.passages, "not_needed")
        try:
            claims = await write_answer(self.inquiry, self.claude(), event.brief, event.evidence.confidence)
        except Declined:
            return to.Quote(meaning=event.meaning, evidence=event.evidence, reason="declined")
        except ModelError:
            return to.Quote(meaning=event.meaning, evidence=event.evidence, reason="unavailable")
        if claims:
            return to.Ground(attempt=event, claims=claims)
        if event.web_answers:
            return self._with_web(event.meaning, event.web_answers)
        return to.GiveUp(meaning=event.meaning, evidence=event.evidence)

    @step
    async def ground(self, event: to.Ground) -> to.Write | to.Decide | to.Quote:
        attempt, claims = event.attempt, event.claims
        meaning, evidence, brief = attempt.meaning, attempt.evidence, attempt.brief
        check = await check_answer(self.inquiry, self.claude(), meaning.query, claims)
        if check and check.flaws and not brief.problems:
            stricter = replace(brief, first_attempt=claims, problems=check.flaws)
            return to.Write(meaning=meaning, evidence=evidence, brief=stricter, memory=attempt.memory)
        if cited_passages(claims):
            draft, confidence = await checked_draft(self.inquiry, evidence, brief, claims, check)
            if attempt.web_answers:
                return self._with_web(meaning, attempt.web_answers, draft, confidence)
            return to.Decide(meaning=meaning, draft=draft, confidence=confidence, written=True)
        if attempt.web_answers:
            return self._with_web(meaning, attempt.web_answers)
        log.warning("The writer cited nothing. `vouch doctor` checks the model and VOUCH_CITATION_MODE.")
        return to.Quote(meaning=meaning, evidence=evidence, ceiling=DOUBTFUL)

    @step
    async def quote(self, event: to.Quote) -> to.Decide | to.GiveUp:
        parts = [event.evidence, *event.further]
        self.inquiry.trace.note_found([passage for part in parts for passage in part.passages], "weaker")
        if quoted := await quote_evidence(self.inquiry, parts, event.reason):
            draft, confidence = quoted
            return to.Decide(meaning=event.meaning, draft=draft, confidence=min(confidence, event.ceiling))
        return to.GiveUp(meaning=event.meaning, evidence=event.evidence)

    @step
    async def small_talk(self, event: to.SmallTalk) -> to.Decide:
        draft = small_talk_reply(self.inquiry.question, event.meaning.plan)
        return to.Decide(meaning=event.meaning, draft=draft, confidence=1, status="chitchat")

    @step
    async def give_up(self, event: to.GiveUp) -> to.Refuse | to.Decide:
        if self.inquiry.trace.declined:
            return to.Refuse(meaning=event.meaning)
        self.inquiry.trace.note_found(event.evidence.passages, "no_answer")
        indexing = event.evidence.results.lacks_vectors
        draft = not_found_reply(self.inquiry, event.meaning.plan, event.evidence.passages, indexing=indexing)
        return to.Decide(meaning=event.meaning, draft=draft, confidence=0, status="not_found")

    @step
    async def refuse(self, event: to.Refuse) -> to.Decide:
        draft = refusal(self.inquiry.question, event.meaning.plan)
        return to.Decide(meaning=event.meaning, draft=draft, confidence=0, status="refused")

    # From a draft to the answer.

    @step
    async def decide(self, event: to.Decide) -> to.CheckRejections | StopEvent:
        if disputed := await with_both_sides(self.inquiry, event.meaning.scope, event.draft):
            confidence = disputed_confidence(self.inquiry, event.confidence)
            meaning = replace(event.meaning, match=None)  # Not even a verified answer is sure meanwhile.
            event = to.Decide(meaning=meaning, draft=disputed, confidence=confidence, written=event.written)
        status = event.status or status_of(event.confidence, self.inquiry.settings.answers)
        answer = conclude(self.inquiry, event.meaning, event.draft, status, event.confidence, event.verification)
        answer = without_hint(self.inquiry, answer)
        if event.status == "not_found":
            return StopEvent(await with_similar(self.inquiry, event.meaning, answer))
        if event.status:
            return StopEvent(answer)
        return to.CheckRejections(meaning=event.meaning, answer=answer, written=event.written)

    @step
    async def check_rejections(self, event: to.CheckRejections) -> to.Caution | StopEvent:
        if await was_rejected(self.inquiry, event.meaning, event.answer):
            draft = not_found_reply(self.inquiry, plan=None)
            nothing = conclude(self.inquiry, event.meaning, draft, "not_found", 0)
            return StopEvent(await with_similar(self.inquiry, event.meaning, nothing))
        answer = await with_similar(self.inquiry, event.meaning, event.answer)
        if answer.similar_id:
            return StopEvent(answer)
        if cites_doubtful_text(answer) or await was_overruled(self.inquiry, event.meaning, answer):
            return to.Caution(answer=answer)
        if self.inquiry.search_context.without_reranker and not event.written:
            return to.Caution(answer=event.answer)
        return StopEvent(event.answer)

    @step
    async def caution(self, event: to.Caution) -> StopEvent:
        return StopEvent(with_caution(event.answer, self.inquiry.settings.answers))

    def _synthesise(self, event: to.Research | to.Survey, memory: Memory) -> to.Write:
        brief = Brief(self.inquiry.question, memory.for_synthesis(), self.inquiry.history, memory.findings)
        return to.Write(meaning=event.meaning, evidence=event.evidence, brief=brief, memory=memory)

    def _with_web(
        self, meaning: Interpretation, web: list[Draft], draft: Draft | None = None, confidence: float = UNCHECKED
    ) -> to.Decide:
        """Vouch cannot check a web page, so it never delivers one as confident."""
        draft = with_web(draft, web, self.inquiry.question)
        return to.Decide(meaning=meaning, draft=draft, confidence=min(confidence, UNCHECKED))


def _verified(meaning: Interpretation, draft: Draft, verification: Verification) -> to.Decide:
    return to.Decide(meaning=meaning, draft=draft, confidence=1, status="verified", verification=verification)
