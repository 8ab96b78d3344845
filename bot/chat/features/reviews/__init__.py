"""People's decisions on answers: drafts, referrals to the reviewers, verdicts, and the upkeep of verified answers."""

from bot.chat.feature import ButtonHandler, Chore, CommandHandler, Feature, JobQueue, RequestHandler, Slot
from bot.chat.features.reviews import (
    buttons,
    erasure,
    groups,
    handover,
    import_jobs,
    messages,
    open_reviews,
    referrals,
    verified,
    verified_cards,
    verified_command,
)
from bot.chat.queue.inbox import ACTIONS
from bot.chat.requests import Reaction

FEATURE = Feature(
    commands=[
        CommandHandler(
            "reviews",
            open_reviews.list_reviews,
            help="`{prefix}reviews` lists the reviews that wait for you.",
            help_on={"slack": "`{prefix}reviews` lists the reviews that wait for you. So does my Home tab."},
        ),
        CommandHandler(
            "verified",
            verified_command.run_command,
            argument=r"[^\s?？]*|(edit|keep|retire)\s+[0-9a-f-]{8,36}\b.*",
            help="Reviewers manage answers with `{prefix}verified`.",
        ),
    ],
    buttons=[
        ButtonHandler("approve", buttons.decide),
        ButtonHandler("revise", buttons.decide, form=buttons.decision_form),
        ButtonHandler("search_again", buttons.decide, form=buttons.decision_form),
        ButtonHandler("reject", buttons.decide),
        ButtonHandler("ask_expert", buttons.ask_expert, form=buttons.expert_form),
        ButtonHandler("share", buttons.share, form=buttons.share_form),
        ButtonHandler("change_source", buttons.change_source, form=buttons.source_form),
        ButtonHandler("add_verified", verified_command.add, form=verified_command.add_form),
        ButtonHandler("edit_verified", verified_command.edit, form=verified_command.edit_form),
        ButtonHandler("change_verified_source", verified_command.change_source, form=verified_command.source_form),
        ButtonHandler("keep", verified.on_click),
        ButtonHandler("update", verified.on_click, form=verified.update_form),
        ButtonHandler("retire", verified.on_click),
    ],
    requests=[RequestHandler(Reaction, referrals.rate, slot=lambda reaction: Slot(ACTIONS, reaction.message))],
    intercept=handover.take_request_for_a_human,
    messages=[
        messages.ReviewRequest,
        messages.Reminder,
        messages.VerdictMessage,
        messages.Unanswered,
        messages.Invitation,
        verified.Suspension,
        verified_cards.VerifiedCard,
    ],
    queues=[JobQueue(import_jobs.QUEUE, 1, import_jobs.run_import)],
    chores=[
        Chore(import_jobs.erase_old_imports, pause_seconds=3600),
        Chore(verified.announce_suspensions),
        Chore(verified.index_questions, pause_seconds=60),
        Chore(referrals.remind_and_expire),
        Chore(groups.group_reviews),
    ],
    forget=erasure.forget,
    retention=["DELETE FROM handovers WHERE created_at < now() - %(age)s", import_jobs.ERASE_OLDER],
)
