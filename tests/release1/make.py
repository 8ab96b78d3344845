"""Makes the files in `stored/`. It runs against release 1, commit 61ec658, and not against today's code.

    git worktree add --detach ../release1 61ec658
    cp -r tests/release1 ../release1/tests/
    (cd ../release1 && PYTHONPATH=$PWD pytest tests/release1/make.py)
    cp ../release1/tests/release1/stored/* tests/release1/stored/

It makes and removes /srv/handbook, so it needs the right to. Each scene has a channel or a person of its own name.
Release 1's workers are stopped one queue after another, which leaves rows of every kind waiting.
"""

import json
import lzma
import re
import shutil
import subprocess
from datetime import date
from pathlib import Path

import pytest
from aiohttp import web
from bot.chat.exchange import Exchange
from bot.chat.streaming import _Preview

from bot.chat import worker
from rag_engine.store import binaries
from tests.bot.chat.scenery import CODE, LEAVE, PARKING, time_passes
from tests.bot.driver import _WAKE_WORKERS, until
from tests.bot.slack.driver import MANIFEST, slack_chat
from tests.bot.teams.driver import teams_chat
from tests.fakes.teams.tenant import User
from tests.fakes.website import Website
from tests.release1 import surface

STORED, FOLDER = Path(__file__).with_name("stored"), Path("/srv/handbook")
CHORES, QUEUES = worker.CHORES, dict(worker.CONCURRENCY)
HOTEL, GYM = "What is the hotel limit per night?", "How much is the gym allowance?"
LUNCH, BIKES = "How much is the lunch voucher?", "Where is the bicycle shed?"
POLICIES = """# Policies

## Training

The training budget is 500 euros a year.

## Notice

The notice period is 30 days.

## Laptops

Laptops are replaced every 3 years.
"""
PRIVATE_DRAFTS = ("approve", "revise", "reject", "form", "hint", "click", "redraw")
PEOPLE = (
    *("learner", "skipper", "pupil", "quizzer", "sender", "uploader", "offered", "sharer"),
    *("reader", "streamer", "lister", "whisperer", "syncer"),
)
HELD_DRAFTS = ("open-review", "referred", "new-review")


@pytest.fixture(autouse=True)
def release_1(monkeypatch):
    head = subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=Path(worker.__file__).parent, text=True)
    assert head.startswith("61ec658"), "Run this in a worktree of release 1, as the docstring says."
    monkeypatch.setattr(worker, "CHORES", ())
    monkeypatch.setattr("tests.bot.driver.CONCURRENCY", queues := dict(QUEUES))
    monkeypatch.setattr(worker, "CONCURRENCY", queues)
    STORED.mkdir(exist_ok=True)


@pytest.fixture
def folder():
    FOLDER.mkdir()
    (FOLDER / "travel.md").write_text("# Travel\n\nThe hotel limit is 150 euros per night.")
    yield
    shutil.rmtree(FOLDER)


class Story:
    def __init__(self, chat):
        self.chat, self.slack = chat, getattr(chat, "slack", None)
        self.places, self.posted, self.people = {"general": chat.general}, {}, {}
        for name in ("ana", "ben", "admin"):
            self.people[name] = getattr(chat, name)
        chat.settle = self.settle

    def place(self, name, **options):
        self.places[name] = self.chat.channel(name, self.chat.ana, self.chat.ben, self.chat.admin, **options)
        return self.places[name]

    async def person(self, name):
        self.people[name] = user = self.slack.add_user(name) if self.slack else User(name)
        (self.chat.general.members.add if self.slack else self.chat.general.members.append)(user)
        await self.chat.dm("hello", user=user)
        return user

    async def ask(self, scene, question=LEAVE):
        """Returns what Vouch posts, and keeps its reply in that channel under the scene's name."""
        place = self.places.get(scene) or self.place(scene)
        user = self.chat.ben if scene in PRIVATE_DRAFTS else self.chat.ana
        added = await self.chat.mention(question, channel=place, user=user)
        self.posted |= {scene if one.channel is place else f"{scene} card": one for one in added}
        return added

    async def refer(self, scene):
        added = await self.chat.click(self.posted[scene], "Ask an expert", entering="")
        [self.posted[f"{scene} card"]] = [one for one in added if one.channel is self.places["reviews"]]

    async def verify(self, scene, question, text):
        await self.ask(scene, question)
        added = await self.chat.rate(self.posted[scene], helpful=False)
        [card] = [one for one in added if one.channel is self.places["reviews"]]
        await self.chat.click(card, "Revise", user=self.chat.admin, entering=text)

    async def conflict(self, name, text):
        [offer] = await self.chat.send_file(name, text, user=self.chat.admin)
        _, card = await self.chat.click(offer, "Add for the whole company", user=self.chat.admin)
        return card

    async def stop(self, *queues):
        for queue in queues:
            del worker.CONCURRENCY[queue]
        await self.chat.restart()

    async def settle(self):
        async def idle():
            await self.chat.db.execute(_WAKE_WORKERS)
            waiting = "SELECT id FROM procrastinate_jobs WHERE queue_name = ANY (%s::text[])"
            return not await self.chat.db.all(waiting, [list(worker.CONCURRENCY)])

        await until(idle)


async def set_up(story, vouch_here):
    chat = story.chat
    strict = [story.place(name, kind="private") for name in PRIVATE_DRAFTS] + [*map(story.place, HELD_DRAFTS)]
    desk, office = story.place("reviews"), chat.channel("office", chat.ana, kind="private")
    story.places["office"] = office
    settings = {
        "reviewers": chat.listed(chat.admin),
        "admins": chat.listed(chat.admin),
        "review_channel": chat.listed(desk),
        "channels": json.dumps({chat.listed(place): {"review_mode": "strict"} for place in strict}),
        "user_questions_per_minute": "0",
        "notice_interval": "0",
        "allowed_private_hosts": "127.0.0.1",
    }
    await chat.restart(**settings, notice_delay=0)
    await chat.mention("help", channel=desk, user=chat.admin)  # Teams learns of a channel only when it hears from it.
    await chat.mention("help", channel=office)
    for year, days in ((2024, 20), (2025, 25)):
        text = f"# Leave policy\n\nEmployees get {days} days of annual leave a year."
        await chat.library.add("leave.md", text, effective=date(year, 1, 1), team="people")
    await chat.library.add("policies.md", POLICIES)
    await chat.library.add("lunch.md", "# Lunch\n\nThe lunch voucher is 8 euros.")
    await chat.library.add("gym.md", "# Gym\n\nThe gym allowance is 40 euros a month.")
    await chat.library.add("parking.md", PARKING, f"channel:{chat.listed(office)}")
    await chat.upload("locker.md", "# Locker\n\nThe combination of my locker is 2580.")
    assert vouch_here("sources", "add", FOLDER).status == 0
    return settings


async def post_buttons(story):
    chat, posted = story.chat, story.posted
    await story.verify("verified", HOTEL, "The limit is 150 euros, breakfast included.")
    await story.verify("lunch", LUNCH, "It is 8 euros on working days.")
    await story.verify("gym", GYM, "It is 40 euros, paid with the salary.")
    await chat.library.add("lunch.md", "# Lunch\n\nThe lunch voucher is 9 euros.")
    for one in await time_passes(chat):
        posted["lapse" if one.channel is story.places["reviews"] else "correction"] = one
    for scene in (*PRIVATE_DRAFTS, "open-review", "why", "reaction", "invitation", "tentative"):
        await story.ask(scene)
    for scene, question in {
        "referred": "How often are laptops replaced?",
        "expert": "Who waters the plants?",
        "verdict": "What is the wifi password?",
        "unanswered": "Can I bring my dog?",
        "reminder": "Is there a dress code?",
        "late": BIKES,
    }.items():
        await story.ask(scene, question)
    for scene in ("verdict", "unanswered", "reminder"):
        await story.refer(scene)
    for scene in ("privately", "ask-privately"):
        await story.ask(scene, CODE if scene == "privately" else "What is the combination of my locker?")
    posted["open conflict"] = await story.conflict(
        "courses.md", "# Courses\n\nThe training budget is 700 euros a year."
    )
    posted["decided conflict"] = await story.conflict("leaving.md", "# Leaving\n\nThe notice period is 60 days.")
    await chat.click(posted["decided conflict"], "The new one holds", user=chat.admin)
    for name in PEOPLE:
        await story.person(name)
    for name in ("learner", "skipper"):
        *_, posted[name] = await chat.command("quiz annual leave", user=story.people[name])
    for name, text in {"sender": "The mail room closes at four.", "uploader": "The roof terrace opens in May."}.items():
        [posted[name]] = await chat.send_file(f"{name}.md", text, user=story.people[name])
    await time_passes(chat)


async def queue_replies(story):
    chat, posted, people = story.chat, story.posted, story.people
    [offer] = await chat.send_file("kit.md", "# Kit\n\nLaptops are replaced every 4 years.", user=chat.admin)
    if story.slack:
        story.slack.fail("reactions.remove", 429, times=1000)
        settle, chat.settle = chat.settle, lambda: until(unsigned_is_waiting)

        async def unsigned_is_waiting():
            return await chat.db.all("SELECT key FROM outbox WHERE key ^@ 'unsign:'")

        await story.ask("unsign")
        chat.settle = settle
    await story.stop("outbox")
    await chat.click(offer, "Add for the whole company", user=chat.admin)
    await story.ask("answer")
    await story.ask("new-review", "How long is the notice period?")
    await chat.click(posted["redraw"], "Approve", user=chat.ben)
    await chat.click(posted["verdict card"], "Revise", user=chat.admin, entering="It is on the fridge.")
    await chat.rate(posted["invitation"], helpful=False, user=chat.ben)
    await chat.command("quiz annual leave", user=people["pupil"])
    await chat.send_file("offered.md", "The library is on the third floor.", user=people["offered"])
    await chat.command("docs", user=people["whisperer"])
    age = "UPDATE reviews SET referred_at = now() - %s::interval FROM answers WHERE id = answer_id AND question ~ %s"
    await chat.db.execute(age, ["73 hours", "dog"])
    await chat.db.execute(age, ["25 hours", "dress"])
    await time_passes(chat)


async def queue_requests(story, site):
    chat, posted, people = story.chat, story.posted, story.people
    await story.stop(*worker.CONCURRENCY.keys() - {"actions"})
    await chat.library.add("gym.md", "# Gym\n\nThe gym allowance is 45 euros a month.")
    await chat.library.add("bicycles.md", "# Bicycles\n\nThe bicycle shed is behind the canteen.")
    await time_passes(chat)
    await chat.click(posted["hint"], "Search again", user=chat.ben, entering="holiday")
    await chat.click(posted["referred card"], "Search again", user=chat.admin, entering="vacation")
    await chat.click(posted["privately"], "Answer me privately")
    await chat.click(posted["uploader"], "Add for me", user=people["uploader"])
    await chat.command(f"sources add {site.url}", user=people["syncer"], channel=chat.dm_channel(people["syncer"]))

    await story.stop("actions")
    await story.ask("question")
    await chat.say("the hotel limit per night?", thread=posted["tentative"], user=chat.ben)
    await chat.command(f"ask {LEAVE}", user=people["reader"])
    await chat.command("docs", user=people["lister"])
    await chat.command("quiz annual leave", user=people["quizzer"])
    await chat.send_file("shared.md", "The post goes out at noon.", user=people["sharer"])
    await chat.click(posted["click"], "Revise", user=chat.ben, entering="It is 26 days from January.")
    await chat.rate(posted["reaction"], helpful=False)
    if story.slack:
        [shortcut] = MANIFEST["features"]["shortcuts"]
        root = await story.slack.say("The summer party is on the beach.", channel=story.place("thread"))
        await story.slack.shortcut(shortcut["callback_id"], root, user=chat.ben)
        await chat.command("ingest", user=people["sender"])
        await story.slack.submit({"Or paste text": "# Plants\n\nFerns need shade."}, user=people["sender"])
        await chat.click(posted["form"], "Revise", user=chat.ben)
        await chat.command("ingest", channel=story.places["office"])
        await story.ask("stream")
        await die_while_streaming(chat)
    await chat.dm(LEAVE, user=people["streamer"])
    await die_while_streaming(chat)


async def die_while_streaming(chat):
    """Begin the answer to the newest question, and leave its job as a killed worker would."""
    row = await chat.db.one("SELECT key, request FROM inbox ORDER BY received_at DESC")
    exchange = Exchange(chat.services, row["key"], worker._REQUEST.validate_python(row["request"]))
    preview = _Preview(exchange, exchange.address("here"))
    preview.show("Employees get some ")
    assert await preview.start()
    await chat.db.execute("UPDATE procrastinate_jobs SET status = 'doing' WHERE args ->> 'key' = %s", [row["key"]])


def slack_state(slack):
    def message(m):
        plain = {name: getattr(m, name) for name in ("ts", "thread_ts", "raw_text", "blocks", "metadata", "stream")}
        reactions = {name: [user.id for user in users] for name, users in m.reactions.items()}
        only_for = m.only_for and m.only_for.id
        return plain | {"channel": m.channel.id, "user": m.user.id, "only_for": only_for, "reactions": reactions}

    return {
        "users": [{"id": u.id, "name": u.name, "kind": u.kind} for u in slack.users.values()],
        "places": [
            {"id": c.id, "name": c.name, "kind": c.kind, "members": sorted(user.id for user in c.members)}
            for c in slack.channels.values()
        ],
        "messages": [message(m) for m in slack.messages],
        "files": [
            {"id": f.id, "name": f.name, "text": f.content.decode(), "user": f.user.id} for f in slack.files.values()
        ],
        "modals": [{"id": v.id, "user": v.user.id, "body": v.body} for views in slack.modals.values() for v in views],
        "response_urls": {key: [to.user.id, to.channel.id] for key, to in slack._response_urls.items()},
    }


def teams_state(teams):
    def message(m):
        plain = {name: getattr(m, name) for name in ("id", "root", "activity", "stream", "streamed", "deleted")}
        return plain | {"place": m.place.id, "user": None if m.user is teams.bot else m.user.id}

    users = dict.fromkeys(user for place in teams.places.values() for user in place.members)
    return {
        "users": [{"id": u.id, "name": u.name, "kind": u.kind, "account": u.account} for u in users],
        "places": [
            {
                "id": p.id,
                "name": p.name,
                "kind": p.kind,
                "members": [u.id for u in p.members],
                "team": p.team and p.team.id,
            }
            for p in teams.places.values()
        ],
        "messages": [message(m) for m in teams.messages],
        "files": {key: content.decode() for key, content in teams.files.items()},
    }


def dump(database_url):
    """Plain statements, without the lines that only psql or the newest Postgres understands."""
    options = ["--no-owner", "--no-privileges", "--no-comments", "--rows-per-insert=1000"]
    script = subprocess.check_output([binaries.install() / "pg_dump", *options, database_url], text=True)
    return re.sub(r"(?m)^(\\(un)?restrict .*|SET transaction_timeout .*)\n", "", script)


@pytest.mark.parametrize("platform", ["slack", "teams"])
async def test_make_what_was_stored(platform, folder, database_url, monkeypatch, vouch_here):
    async with slack_chat("http", monkeypatch) if platform == "slack" else teams_chat(monkeypatch) as chat:
        story, stand_in = Story(chat), getattr(chat, platform)
        settings = await set_up(story, vouch_here)
        await post_buttons(story)
        await queue_replies(story)
        async with Website({}) as site:
            await queue_requests(story, site)
        state = (slack_state if story.slack else teams_state)(stand_in)
    state |= {
        "url": stand_in.url,
        "website": site.url,
        "settings": {f"VOUCH_{name.upper()}": value for name, value in settings.items()},
        "people": {name: user.id for name, user in story.people.items()},
        "channels": {name: place.id for name, place in story.places.items()},
        "posted": {
            name: [one.ts] if story.slack else [m.id for m in one.messages] for name, one in story.posted.items()
        },
    }
    (STORED / f"{platform}.json.xz").write_bytes(lzma.compress(json.dumps(state, indent=1).encode()))
    (STORED / f"{platform}.sql.xz").write_bytes(lzma.compress(dump(database_url).encode()))
    if story.slack:  # A backup holds every table alike, so one is enough.
        (STORED / "slack.zip").unlink(missing_ok=True)
        assert vouch_here("backup", STORED / "slack.zip").status == 0
        (STORED / "slack.zip").chmod(0o644)


async def test_make_what_was_offered(database_url, monkeypatch):
    async with slack_chat("http", monkeypatch) as chat, teams_chat(monkeypatch):
        servers, runner = [], web.AppRunner
        monkeypatch.setattr(web, "AppRunner", lambda app, **options: servers.append(app) or runner(app, **options))
        await chat.restart(api_token="secret")
    [server] = servers
    offered = {
        "commands": surface.commands(),
        "settings": surface.settings(),
        "routes": sorted(f"{r.method} {r.resource.canonical}" for r in server.router.routes() if r.method != "HEAD"),
        "python_api": surface.python_api(),
        "migrations": surface.migrations(),
    }
    (STORED / "offered.json").write_text(json.dumps(offered, indent=1) + "\n")
