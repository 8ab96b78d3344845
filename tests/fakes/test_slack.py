import aiohttp
import pytest
from aiohttp.test_utils import TestServer
from slack_bolt.adapter.socket_mode.async_handler import AsyncSocketModeHandler
from slack_bolt.async_app import AsyncApp
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient

from tests.fakes.slack import FakeSlack, pings


def plain(text):
    return {"type": "plain_text", "text": text}


def section(text, **options):
    return {"type": "section", "text": {"type": "mrkdwn", "text": text, **options}}


def actions(label):
    return {"type": "actions", "elements": [{"type": "button", "text": plain(label), "action_id": "open"}]}


def field(label, kind, **options):
    element = {"type": kind, "action_id": "it", **options}
    return {"type": "input", "block_id": label.lower(), "label": plain(label), "element": element, "optional": True}


FORM = {
    "type": "modal",
    "callback_id": "form",
    "title": plain("Add"),
    "submit": plain("Save"),
    "blocks": [
        field("Name", "plain_text_input"),
        field("Who", "radio_buttons", options=[{"text": plain("Everyone"), "value": "all"}]),
        field("File", "file_input"),
    ],
}


@pytest.fixture
async def slack():
    async with FakeSlack() as slack:
        yield slack


@pytest.fixture
def client(slack):
    return AsyncWebClient(slack.bot_token, base_url=slack.api_url, retry_handlers=[])


@pytest.fixture(params=["http", "socket"])
async def heard(request, slack, client):
    """Runs a small Bolt app, and lists the requests it accepted."""
    app, heard = AsyncApp(client=client, signing_secret=slack.signing_secret, process_before_response=True), []

    @app.use
    async def record(request, next):
        heard.append(request)
        await next()

    @app.event("app_mention")
    async def answer(event, say):
        await say(text="Hi", blocks=[section("R&amp;D"), actions("Add")], thread_ts=event["ts"])

    async def acknowledge(ack):
        await ack()

    for event in ("message", "reaction_added", "reaction_removed"):
        app.event(event)(acknowledge)
    app.message_shortcut("save")(acknowledge)

    @app.command("/vouch")
    async def command(ack, respond):
        await ack("Working")
        for count in range(6):
            await respond(f"Update {count}")

    @app.action("open")
    async def open_form(ack, body, client):
        await ack()
        await client.views_open(trigger_id=body["trigger_id"], view=FORM)

    @app.view("form")
    async def save(ack, view):
        named = view["state"]["values"]["name"]["it"]["value"]
        await (ack() if named else ack(response_action="errors", errors={"name": "Name it"}))

    if request.param == "http":
        async with TestServer(app.web_app()) as server:
            slack.deliver_to(str(server.make_url("/slack/events")))
            yield heard
    else:
        handler = AsyncSocketModeHandler(app, slack.app_token)
        await handler.connect_async()
        yield heard
        await handler.close_async()


async def error_of(call):
    with pytest.raises(SlackApiError) as caught:
        await call
    return caught.value.response["error"]


async def test_a_mention_arrives_twice_and_again_when_retried_or_edited(slack, heard):
    asked = await slack.mention("R&D at https://example.com/?a&b.")
    [reply] = slack.replies(asked)
    assert (asked.ack.status, reply.text, reply.buttons) == (200, "R&D\nAdd", ["Add"])
    await slack.redeliver(asked)
    await slack.edit(asked, "parking?")
    bodies = [request.body for request in heard]
    assert [body["event"]["type"] for body in bodies] == ["app_mention", "message"] * 3
    assert bodies[0]["event"]["text"] == f"<@{slack.bot.id}> R&amp;D at <https://example.com/?a&amp;b>."
    assert bodies[0]["event_id"] == bodies[2]["event_id"] != bodies[4]["event_id"]
    assert heard[2].headers["x-slack-retry-num"] == ["1"] and slack.refusals == []


async def test_other_things_people_do_reach_the_bot(slack, heard):
    note = await slack.dm("hello")
    await slack.link_preview(note)
    await slack.react(note, "+1")
    await slack.unreact(note, "+1")
    await slack.say("beep", user=slack.other_bot)
    await slack.mention("anyone?", channel=slack.add_channel("quiet", slack.ana, bot=False))
    assert (await slack.shortcut("save", note)).status == 200
    dm, preview, added, removed, beep = (request.body["event"] for request in heard[:-1])
    assert (dm["channel_type"], preview["subtype"]) == ("im", "message_changed") and beep["bot_id"]
    assert (added["type"], removed["type"]) == ("reaction_added", "reaction_removed")


async def test_a_click_opens_a_form_that_closes_once_it_is_right(slack, heard, client):
    await slack.click(slack.replies(await slack.mention("add"))[0], "Add")
    assert await error_of(client.views_open(trigger_id=heard[-1].body["trigger_id"], view=FORM)) == (
        "exchanged_trigger_id"
    )
    assert (await slack.submit()).errors == {"Name": "Name it"}
    await slack.submit({"Name": "Leave", "Who": "Everyone", "File": {"leave.md": "25 days"}})
    values = heard[-1].body["view"]["state"]["values"]
    assert values["who"]["it"]["selected_option"]["value"] == "all" and values["file"]["it"]["files"][0]["size"] == 7
    assert slack.modal() is None


async def test_a_response_url_works_five_times(slack, heard):
    await slack.command("/vouch help")
    assert {message.text for message in slack.ephemerals()} == {"Working", *(f"Update {n}" for n in range(5))}
    assert [refusal.error for refusal in slack.refusals] == ["used_url"]


@pytest.mark.parametrize("heard", ["http"], indirect=True)
async def test_bolt_rejects_forged_and_stale_requests(slack, heard):
    assert (await slack.dm("hi", bad_signature=True)).ack.status == 401
    assert (await slack.dm("hi", stale=True)).ack.status == 401
    await slack.dm("hi", team="T0ELSEWHERE")
    assert [request.body["team_id"] for request in heard] == ["T0ELSEWHERE"]


@pytest.mark.parametrize("heard", ["socket"], indirect=True)
async def test_deliveries_go_on_after_the_socket_is_renewed(slack, heard):
    await slack.dm("one")
    await slack.refresh_socket()
    assert (await slack.dm("two")).ack.status == 200 and len(slack.called("apps.connections.open")) == 2


@pytest.mark.parametrize("heard", ["http"], indirect=True)
async def test_a_download_needs_the_token(slack, heard):
    await slack.upload("leave plan.md", "25 days")
    url = heard[0].body["event"]["files"][0]["url_private_download"]
    async with aiohttp.ClientSession() as http:
        assert await (await http.get(url, headers={"Authorization": f"Bearer {slack.bot_token}"})).text() == "25 days"
        assert "Sign in" in await (await http.get(url)).text()


@pytest.mark.parametrize(
    ("blocks", "error"),
    [
        ([section("x" * 3001)], "invalid_blocks"),
        ([section("")], "invalid_blocks"),
        ([section("x")] * 51, "invalid_blocks"),
        ([{"type": "paragraph"}], "invalid_blocks"),
        ([actions("x" * 76)], "invalid_blocks"),
        ([{"type": "markdown", "text": "x" * 6001}] * 2, "msg_blocks_too_long"),
    ],
)
async def test_bad_blocks_are_refused(slack, client, blocks, error):
    assert await error_of(client.chat_postMessage(channel=slack.general.id, text="x", blocks=blocks)) == error
    assert slack.posts() == [] and len(slack.refusals) == 1


async def test_tokens_scopes_and_membership_are_checked(slack, client):
    closed = slack.add_channel("board", slack.ana, kind="private", bot=False)
    assert await error_of(client.chat_postMessage(channel=closed.id, text="x")) == "channel_not_found"
    assert await error_of(client.auth_test(token="xoxb-wrong")) == "invalid_auth"
    assert (await client.users_info(user=slack.guest.id))["user"]["is_restricted"]
    pages = [page["members"] async for page in await client.conversations_members(channel=slack.general.id, limit=200)]
    assert [len(page) for page in pages] == [2, 2]
    slack.scopes.remove("channels:read")
    assert await error_of(client.conversations_info(channel=slack.general.id)) == "missing_scope"


async def test_a_stream_is_updated_only_after_it_stops(slack, client):
    asked = slack.add_message(slack.general, slack.ana, "leave?")
    place = {"channel": slack.general.id, "thread_ts": asked.ts}
    assert await error_of(client.chat_startStream(**place)) == "missing_recipient_user_id"
    stream = await client.chat_stream(**place, recipient_user_id="U1", recipient_team_id="T1", buffer_size=1)
    await stream.append(markdown_text="Hi <!chan")
    [reply] = slack.replies(asked)
    it = {"channel": slack.general.id, "ts": reply.ts}
    assert await error_of(client.chat_update(**it, text="x")) == "streaming_state_conflict"
    await stream.stop(markdown_text="nel>", blocks=[actions("Add")])
    assert (reply.pings, reply.buttons) == ({"channel"}, ["Add"])
    assert await error_of(client.chat_appendStream(**it, markdown_text="x")) == "message_not_in_streaming_state"
    await client.chat_update(**it, text="Done")
    assert reply.text == "Done"


async def test_a_post_whose_reply_was_lost_can_be_found_by_its_metadata(slack, client):
    mark = {"event_type": "job", "event_payload": {"id": "7"}}
    post = {"channel": slack.general.id, "text": "x", "metadata": mark}
    for how in (429, "fatal_error", "drop"):
        slack.fail("chat.postMessage", how)
    assert [await error_of(client.chat_postMessage(**post)) for _ in range(2)] == ["ratelimited", "fatal_error"]
    with pytest.raises(aiohttp.ClientError):
        await client.chat_postMessage(**post)
    history = await client.conversations_history(channel=slack.general.id, include_all_metadata=True)
    assert [message["metadata"] for message in history["messages"]] == [mark] and slack.refusals == []


async def test_the_bot_can_react_whisper_link_and_tidy_up(slack, client):
    asked, place = slack.add_message(slack.general, slack.ana, "leave?"), {"channel": slack.general.id}
    await client.reactions_add(**place, timestamp=asked.ts, name="eyes")
    assert list(asked.reactions) == ["eyes"]
    await client.reactions_remove(**place, timestamp=asked.ts, name="eyes")
    await client.chat_postEphemeral(**place, user=slack.ana.id, thread_ts=asked.ts, text="Too early")
    posted = await client.chat_postMessage(**place, thread_ts=asked.ts, text="25 days")
    await client.chat_postEphemeral(**place, user=slack.ana.id, thread_ts=asked.ts, text="Psst")
    assert [message.text for message in slack.ephemerals()] == ["Psst"] and not asked.reactions
    thread = await client.conversations_replies(**place, ts=asked.ts, oldest=asked.ts)
    assert [message["text"] for message in thread["messages"]] == ["leave?", "25 days"]
    assert slack.general.id in (await client.chat_getPermalink(**place, message_ts=asked.ts))["permalink"]
    assert await error_of(client.chat_delete(**place, ts=asked.ts)) == "cant_delete_message"
    await client.chat_delete(**place, ts=posted["ts"])
    assert slack.replies(asked) == []


async def test_the_bot_can_reach_one_person(slack, client):
    direct = (await client.conversations_open(users=slack.ana.id))["channel"]["id"]
    await client.chat_postMessage(channel=direct, text="Hello")
    await client.views_publish(user_id=slack.ana.id, view={"type": "home", "blocks": [section("Welcome")]})
    opened = await client.views_open(trigger_id=slack.new_trigger(slack.ana), view=FORM)
    await client.views_update(view_id=opened["view"]["id"], view=FORM | {"blocks": [section("Ready")]})
    assert (slack.dms()[0].text, slack.home().text, slack.modal().text) == ("Hello", "Welcome", "Add\nReady")
    assert [c["id"] for c in (await client.users_conversations(user=slack.ana.id))["channels"]] == [slack.general.id]
    slack.trigger_life = -1
    assert await error_of(client.views_open(trigger_id=slack.new_trigger(slack.ana), view=FORM)) == "expired_trigger_id"


async def test_rates_and_outages_can_be_switched_on(slack, client):
    slack.enforce_rates = True
    await client.apps_connections_open(app_token=slack.app_token)
    assert await error_of(client.apps_connections_open(app_token=slack.app_token)) == "ratelimited"
    slack.outage = True
    with pytest.raises(SlackApiError):
        await client.auth_test()


def test_only_live_markup_pings():
    assert pings("<@U1> <!here|here>", [section("@channel")]) == {"U1", "here", "channel"}
    assert pings("&lt;!channel&gt; ana@here.com", [section("@here", verbatim=True), actions("<!channel>")]) == set()
