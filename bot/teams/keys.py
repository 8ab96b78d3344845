"""Checks the token on a request. The SDK's check blocks the event loop, and misses a new key for up to a day."""

import logging
from dataclasses import dataclass
from typing import Any

import aiohttp
import jwt
from async_lru import alru_cache

from bot.settings.platforms import TeamsSettings

log = logging.getLogger(__name__)
_LEEWAY, _REFRESH = 300, 3600  # Seconds.
_EARLY_REFRESH = 10  # Anyone can send an unknown key id, so that must not cause a fetch each time.


class Unauthenticated(Exception):
    """The message holds nothing of the request, so it can be logged."""


class KeysUnavailable(Exception):
    """The token may be good: its key could not be fetched."""


@dataclass(frozen=True)
class Claims:
    service_url: str
    channels: list[str]


class Verifier:
    def __init__(self, settings: TeamsSettings, session: aiohttp.ClientSession) -> None:
        self._settings, self._session = settings, session
        self._keys: dict[str, dict[str, Any]] = {}
        self._refresh_if_due = alru_cache(ttl=_REFRESH)(self.fetch_keys)
        self._refresh_early = alru_cache(ttl=_EARLY_REFRESH)(self.fetch_keys)

    async def verify(self, authorization: str) -> Claims:
        scheme, _, token = authorization.partition(" ")
        if scheme.lower() != "bearer" or not token.isascii():
            raise Unauthenticated("no bearer token")
        try:
            key = await self._key(str(jwt.get_unverified_header(token).get("kid")))
            claims = jwt.decode(
                token,
                jwt.PyJWK(key, "RS256"),
                algorithms=["RS256"],
                audience=self._settings.app_id,
                issuer=self._settings.token_issuer,
                leeway=_LEEWAY,
                options={"require": ["exp", "serviceurl"]},
            )
        except jwt.PyJWTError as error:
            raise Unauthenticated(type(error).__name__) from None
        return Claims(claims["serviceurl"], key.get("endorsements") or [])

    async def _key(self, name: str) -> dict[str, Any]:
        await self._refresh_if_due()
        if name not in self._keys and not await self._refresh_early():
            raise KeysUnavailable
        if name not in self._keys:
            raise Unauthenticated("an unknown signing key")
        return self._keys[name]

    async def fetch_keys(self) -> bool:
        """The keys that we have stay in use if this fails."""
        try:
            metadata = await self._json(self._settings.openid_metadata_url)
            key_set = await self._json(metadata["jwks_uri"])
            self._keys = {key["kid"]: key for key in key_set["keys"]}
        except (aiohttp.ClientError, TimeoutError, ValueError, LookupError, TypeError) as error:
            log.warning("No signing keys came from MICROSOFT_OPENID_METADATA_URL (%s)", type(error).__name__)
            return False
        return True

    async def _json(self, url: str) -> Any:
        async with self._session.get(url, timeout=aiohttp.ClientTimeout(total=3), raise_for_status=True) as response:
            return await response.json()
