"""Every route of the console, so that a new one is covered without a test of its own."""

from itertools import product
from uuid import uuid4

from bot.console.pages import ROUTES
from tests.bot.chat.scenery import LEAVE
from tests.bot.console.client import Client
from tests.support.conflicts import dispute

SECRET = "zanzibar"
BONUS = "The bonus for project Zanzibar is {} dollars."
QUESTION = "How large is the bonus for project Zanzibar?"
TABLES = ["documents", "versions", "reviews", "verified", "conflicts", "sources"]
QUERIES = ["", "?q=bonus", "?state=decided", "?page=2"]
# Enough to make any action succeed, if it were allowed.
FORM = {"choice": "approve", "keep": "new", "prominence": "hidden", "text": "Ten dollars.", "question": "How much?"}


def address(route, key):
    return "/console" + route.path.replace("{id}", str(key))


async def contents(chat):
    return {table: await chat.db.all(f"SELECT * FROM {table} ORDER BY 1") for table in TABLES}


async def test_every_route_needs_a_session_and_every_action_its_own_form(chat, sign_in):
    await chat.restart(reviewers=chat.listed(chat.ana))
    stranger, reviewer = Client(chat.url), await sign_in(chat.ana)
    csrf = (await reviewer.get("/console/")).value("csrf")
    async with stranger.session:
        for route in ROUTES:
            path = address(route, uuid4())
            assert (await stranger.request(route.method, path, data={"csrf": csrf})).status == 401, path
            own = await reviewer.request(route.method, path, data={"csrf": csrf}, allow_redirects=False)
            assert own.status == 403 if route.admin else own.status < 500, path
            if "{id}" in route.path:
                junk = await reviewer.request(route.method, address(route, "x'%00"), data={"csrf": csrf})
                assert 400 <= junk.status < 500, path
            if route.method == "POST":
                assert (await reviewer.request("POST", path, data=FORM)).status == 403, path
                elsewhere = {"Origin": "https://elsewhere.example"}
                forged = await reviewer.request("POST", path, data={"csrf": csrf}, headers=elsewhere)
                assert forged.status == 403, path
    assert await chat.db.all("SELECT * FROM audit_log") == []


async def test_no_route_shows_or_changes_what_belongs_to_a_private_channel(chat, handbook, sign_in, vouch_here):
    await chat.restart(review_mode="strict", reviewers=f"{chat.listed(chat.ana)},{chat.listed(chat.ben)}")
    leads = chat.channel("leads", chat.ben, kind="private")
    audience = f"channel:{leads.id}"
    for name, amount in [("zanzibar.md", 100), ("zanzibar.md", 200), ("zanzibar-memo.md", 300)]:
        await chat.library.add(name, f"# Zanzibar plan\n\n{BONUS.format(amount)}", audience)
    await chat.mention(QUESTION, user=chat.ben, channel=leads)
    await chat.mention(LEAVE)
    verified = ("verified", "add", "Who leads Zanzibar?", "--text", "Ben leads Zanzibar.", "--audience", audience)
    assert vouch_here(*verified).status == 0
    await dispute(chat.library, BONUS.format(300), BONUS.format(200))
    await chat.settle()
    private = await chat.library.column(
        """
        SELECT document_id FROM versions WHERE title LIKE 'Zanzibar%%' UNION SELECT id FROM conflicts
        UNION SELECT id FROM answers WHERE question LIKE '%%Zanzibar%%' UNION SELECT id FROM verified
        """
    )
    with_id = [route for route in ROUTES if "{id}" in route.path]
    pages = [address(route, key) for route, key in product(with_id, private) if route.method == "GET"]
    actions = [address(route, key) for route, key in product(with_id, private) if route.method == "POST"]
    lists = [route for route in ROUTES if route.method == "GET" and route not in with_id]
    pages += [address(route, "") + query for route, query in product(lists, QUERIES)]

    member = await sign_in(chat.ben)
    shown = {path.split("/")[2] for path in pages if SECRET in (await member.get(path)).html.lower()}
    assert shown >= {"documents", "verified", "conflicts"}

    before = await contents(chat)
    for person in (chat.ana, chat.admin):
        console = await sign_in(person)
        form = FORM | {"csrf": (await console.get("/console/")).value("csrf")}
        for path in pages:
            page = await console.get(path)
            assert page.status < 500 and SECRET not in page.html.lower(), path
        for path in actions:
            page = await console.request("POST", path, data=form)
            assert 400 <= page.status < 500 and SECRET not in page.html.lower(), path
    await chat.settle()
    assert await contents(chat) == before
