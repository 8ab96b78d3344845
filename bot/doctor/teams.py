"""Signing in to Microsoft, and fetching the keys that Teams' requests are checked with."""

from collections.abc import AsyncIterator

import aiohttp

from bot.doctor.finding import Finding
from bot.settings.platforms import TeamsSettings
from bot.teams.connector import BadCredentials, sign_in
from bot.teams.keys import Verifier
from rag_engine.errors import VouchError
from rag_engine.store import RetryLater


async def check(settings: TeamsSettings) -> AsyncIterator[Finding]:
    if not settings.app_id:
        why = "Development mode has no credentials." if settings.development else "MICROSOFT_APP_ID is not set."
        for name in ("teams-sign-in", "teams-keys"):
            yield Finding(name, "skipped", why)
        return
    async with aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(total=15), trust_env=True) as session:
        yield await _sign_in(settings, session)
        if await Verifier(settings, session).fetch_keys():
            yield Finding("teams-keys", "ok", "The keys that sign Teams' requests can be fetched.")
        else:
            detail = "No signing keys came, so no request from Teams could be verified."
            yield Finding("teams-keys", "failed", detail, "Check the network and MICROSOFT_OPENID_METADATA_URL.")


async def _sign_in(settings: TeamsSettings, session: aiohttp.ClientSession) -> Finding:
    try:
        await sign_in(settings, session, settings.token_issuer)
    except BadCredentials as error:
        return Finding.of("teams-sign-in", VouchError(str(error)))
    except RetryLater as error:
        detail = f"Microsoft could not be reached: {error}."
        return Finding("teams-sign-in", "failed", detail, "Check the network and MICROSOFT_LOGIN_URL.")
    return Finding("teams-sign-in", "ok", "Microsoft accepts the app's id, tenant and secret.")
