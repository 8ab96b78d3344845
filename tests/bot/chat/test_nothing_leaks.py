"""Random documents and people, in every kind of conversation."""

import asyncio
import time
from random import Random
from types import SimpleNamespace

import pytest

from rag_engine import expiring
from rag_engine.knowledge.documents import list_documents
from tests.bot.chat.scenery import WHY
from tests.library import EVERYTHING
from tests.planted import plant, prompts, pry, revealed


def is_staff(person):
    return person.kind in ("member", "admin", "bot")


def audiences_in(place):
    """The rules for a reply that everyone there sees, written from the manual and not from the code."""
    inside = all(map(is_staff, place.members)) and not (place.shared or place.pending_shared)
    return {f"channel:{place.id}", *(["company"] if inside else [])}


def audiences_for(person, place, places):
    """The rules for a reply that only this person sees."""
    theirs = [other for other in places if person in other.members and (is_staff(person) or other is place)]
    return {f"user:{person.id}", *(f"channel:{p.id}" for p in theirs), *(["company"] if is_staff(person) else [])}


@pytest.mark.parametrize("seed", [0])
async def test_no_reply_and_no_prompt_holds_what_its_readers_may_not_read(claude, chat, slack, monkeypatch, seed):
    random, library = Random(seed), chat.library
    staff = [chat.ana, chat.ben, chat.admin]
    places = [
        private := chat.channel("private", *random.sample(staff, 2), kind="private"),
        chat.dm_channel(*random.sample(staff, 2)),
        chat.channel("visitors", chat.guest, random.choice(staff)),
        chat.channel("partners", random.choice(staff), *random.choice([[], [chat.stranger]]), shared=True),
    ]
    owners = [chat.guest, *random.sample(staff, 2)]
    documents = plant(random, ["company", *(f"channel:{p.id}" for p in places), *(f"user:{p.id}" for p in owners)])
    sources = {}
    for document in documents:
        await document.add_to(library)
        sources[document] = await document.add_source_to(library)
    ids = {document.title: document.id for document in await list_documents(chat.db, EVERYTHING)}

    async def visit(person, place, hidden=None):
        alone = {d for d in documents if d.audience in audiences_for(person, place, places)}
        here = alone if place.kind == "dm" else {d for d in documents if d.audience in audiences_in(place)}
        wanted = random.choice([d for d in documents if d in here])
        pry(claude, [wanted, hidden or random.choice([d for d in documents if d not in here])])
        [reply] = await chat.mention(wanted.question, user=person, channel=place)
        [why] = await chat.click(reply, WHY, user=person)
        assert wanted.code in reply.text and wanted.title in why.text
        for shown in (prompts(claude), (reply.versions, reply.blocks, reply.raw_text), why.versions):
            assert wanted in revealed(documents, shown) and revealed(documents, shown) <= here

        other = hidden or random.choice([d for d in documents if d not in alone])
        lines = ["docs", "sources", f"remove {ids[other.title]}", f"sources remove {sources[other].short_id}"]
        commands = (slack.command(f"/vouch {line}", user=person, channel=place) for line in lines)
        replies = await chat.after(asyncio.gather(*commands))
        assert all(reply.only_for is person for reply in replies)
        found = sorted((revealed(documents, reply.versions) for reply in replies), key=len)
        assert found == [set(), set(), alone, alone]

    def someone_in(place):
        return random.choice([person for person in slack.users.values() if person in place.members - {slack.bot}])

    for place in places:
        await visit(someone_in(place), place)
    await visit(chat.guest, chat.dm_channel(chat.guest))
    leaver = someone_in(private)
    await visit(leaver, chat.dm_channel(leaver))
    private.members.remove(leaver)
    monkeypatch.setattr(expiring, "time", SimpleNamespace(monotonic=lambda: time.monotonic() + 60))
    await visit(leaver, chat.dm_channel(leaver), hidden=documents[1])
    assert len(await list_documents(chat.db, EVERYTHING)) == len(documents)
