"""The app package that is uploaded to Teams: a manifest and two icons."""

import json
import struct
import zlib
from io import BytesIO
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

SCHEMA = "1.30"
_ACCENT = (0x1F, 0x6F, 0x5C)
_TICK = (0.27 + 0.53j, 0.44 + 0.69j, 0.74 + 0.34j)  # Its three points, in a square of side 1.
_COMMANDS = {
    "help": "How to use this app",
    "docs": "List the documents that you can read",
    "ingest": "Add a page or file: ingest URL",
    "quiz": "Check your understanding, in private: quiz TOPIC",
    "sources": "List synced websites, or add one: sources add URL",
    "remove": 'Remove one of your documents: remove "TITLE"',
}


def manifest(app_id: str, *, name: str, company: str, website: str, version: str) -> dict[str, Any]:
    scopes = ["personal", "team", "groupChat"]
    commands = [{"title": title, "description": text} for title, text in _COMMANDS.items()]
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
        archive.writestr("color.png", _icon(192, (*_ACCENT, 255)))
        archive.writestr("outline.png", _icon(32, (255, 255, 255, 0)))
    return buffer.getvalue()


def _icon(size: int, background: tuple[int, int, int, int]) -> bytes:
    """A white tick, as a PNG. Drawing it here spares every install an imaging library."""
    rows = bytearray()
    for y in range(size):
        rows.append(0)  # The row's filter: none.
        for x in range(size):
            point = complex(x + 0.5, y + 0.5) / size
            distance = min(_distance(point, *_TICK[:2]), _distance(point, *_TICK[1:]))
            ink = min(max((0.06 - distance) * size + 0.5, 0), 1)
            rows += bytes(round(channel + (255 - channel) * ink) for channel in background)
    header = struct.pack(">2I5B", size, size, 8, 6, 0, 0, 0)
    chunks = (b"IHDR" + header, b"IDAT" + zlib.compress(rows), b"IEND")
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks
    )


def _distance(point: complex, start: complex, end: complex) -> float:
    along = min(max(((point - start) / (end - start)).real, 0), 1)
    return abs(point - start - along * (end - start))
