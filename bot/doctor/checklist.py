"""What a new installation still needs. These are the checks that call no outside service, so a page can run them."""

from bot.doctor import claude, slack
from bot.doctor.finding import Finding
from bot.services import Services
from bot.settings import Settings
from rag_engine.audience import Viewer


async def checklist(services: Services, viewer: Viewer) -> list[Finding]:
    return [await _documents(services, viewer), _chat(services.settings), await _claude(services)]


async def _documents(services: Services, viewer: Viewer) -> Finding:
    if await services.db.one("SELECT id FROM readable_documents(%s::text[]) LIMIT 1", [viewer.sql]):
        return Finding("documents", "ok", "Vouch has documents to answer from.")
    return Finding("documents", "skipped", "Vouch answers only from your documents, and has none that you may read.")


def _chat(settings: Settings) -> Finding:
    if settings.slack.bot_token and (failure := slack.unreachable(settings.slack)):
        return Finding("chat", failure.status, failure.detail, failure.fix)
    given = {"Slack": settings.slack.bot_token, "Teams": settings.teams.app_id or settings.teams.development}
    if names := [name for name in given if given[name]]:
        return Finding("chat", "ok", f"People can ask in {' and '.join(names)}.")
    fix = "Whoever runs the server adds the app and its tokens, as docs/how-to/slack.md or teams.md describes."
    return Finding("chat", "skipped", "Nobody can ask in Slack or Teams yet.", fix)


async def _claude(services: Services) -> Finding:
    if not services.settings.claude.is_configured:
        fix = "With a key or a cloud set on the server, Claude writes and checks each answer."
        return Finding("key", "skipped", claude.NOT_CONFIGURED, fix)
    if services.settings.claude.provider == "anthropic":
        return Finding("key", "ok", "A key is set, so Claude writes the answers.")
    cloud = await services.engine.claude()
    assert cloud
    if error := cloud.setup_error:
        return Finding("key", "failed", f"Claude is unavailable ({error.cause}), so Vouch quotes.", error.cure)
    return Finding("key", "ok", f"Claude writes the answers, through {cloud.provider.name}.")
