"""The app package that is uploaded to Teams: a manifest and two icons."""

import json
from importlib.resources import files
from io import BytesIO
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

from bot.chat.features import FEATURES

SCHEMA = "1.30"
_ACCENT = (0x1F, 0x6F, 0x5C)


def manifest(app_id: str, *, name: str, company: str, website: str, version: str) -> dict[str, Any]:
    scopes = ["personal", "team", "groupChat"]
    commands = [{"title": name, "description": one.menu} for name, one in FEATURES.commands.items() if one.menu]
    return {
        "$schema": f"https://developer.microsoft.com/json-schemas/teams/v{SCHEMA}/MicrosoftTeams.schema.json",
        "manifestVersion": SCHEMA,
        "version": version,
        "id": app_id,
        "name": {"short": name},
        "description": {
            "short": "Answers from your company's documents, with citations",
            "full": "Ask a workplace question in a chat or a channel. Each answer cites the documents that it came "
            "from, and one that is unsure waits for a person to approve it.",
        },
        "developer": {"name": company, "websiteUrl": website, "privacyUrl": website, "termsOfUseUrl": website},
        "icons": {"color": "color.png", "outline": "outline.png"},
        "accentColor": f"#{bytes(_ACCENT).hex().upper()}",
        "bots": [
            {
                "botId": app_id,
                "scopes": scopes,
                "supportsFiles": True,
                "commandLists": [{"scopes": scopes, "commands": commands}],
            }
        ],
        "supportsChannelFeatures": "tier1",
        # Consent needs these two to be there, though Vouch signs nobody in.
        "webApplicationInfo": {"id": app_id, "resource": f"api://botid-{app_id}"},
        "authorization": {
            "permissions": {
                "resourceSpecific": [
                    {"name": "ChannelMessage.Read.Group", "type": "Application"},  # Follow-ups without a mention.
                    {"name": "ChannelMember.Read.Group", "type": "Application"},  # Who is in a shared channel.
                    {"name": "TeamSettings.Read.Group", "type": "Application"},  # Whether a team is public.
                ]
            }
        },
    }


def package(content: dict[str, Any]) -> bytes:
    with ZipFile(buffer := BytesIO(), "w", ZIP_DEFLATED) as archive:
        archive.writestr("manifest.json", json.dumps(content, indent=2))
        for icon in ("color.png", "outline.png"):
            archive.writestr(icon, files("bot.teams").joinpath("icons", icon).read_bytes())
    return buffer.getvalue()
