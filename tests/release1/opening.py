"""Puts back what release 1 left behind: its rows in Postgres, and its people and messages in a stand-in."""

import json
import lzma
from pathlib import Path

import psycopg
from psycopg import sql

from tests.bot.teams.driver import Reply
from tests.fakes.slack import workspace
from tests.fakes.teams import tenant

STORED = Path(__file__).with_name("stored")
_TEXT_COLUMNS = """
SELECT table_name, column_name, data_type FROM information_schema.columns JOIN information_schema.tables
    USING (table_schema, table_name)
WHERE table_schema = 'vouch' AND table_type = 'BASE TABLE' AND data_type IN ('text', 'jsonb') AND is_generated = 'NEVER'
"""
_REPLACE = "UPDATE vouch.{0} SET {1} = replace({1}::text, %(old)s, %(new)s)::{2} WHERE strpos({1}::text, %(old)s) > 0"


def unpacked(name):
    return lzma.decompress((STORED / f"{name}.xz").read_bytes()).decode()


def repoint(database_url, moved):
    """Replace the paths and addresses that differ in each run, wherever the schema keeps them."""
    with psycopg.connect(database_url) as connection:
        connection.execute("SET session_replication_role = replica")  # No trigger may take this for an edit.
        for table, column, kind in connection.execute(_TEXT_COLUMNS).fetchall():
            update = sql.SQL(_REPLACE).format(sql.Identifier(table), sql.Identifier(column), sql.SQL(kind))
            connection.cursor().executemany(update, [{"old": old, "new": new} for old, new in moved.items()])


class Company:
    """`people`, `channels` and `posted` go by the names of the scenes in make.py. `moved` is for `repoint`."""

    def __init__(self, chat, website):
        saved = json.loads(unpacked(f"{chat.platform}.json"))
        self.chat, self.settings, self.moved = chat, saved["settings"], {}
        stand_in = getattr(chat, chat.platform)
        users, places, posted = (self._fill_slack if chat.platform == "slack" else self._fill_teams)(stand_in, saved)
        self.moved |= {saved["url"]: stand_in.url, saved["website"]: website.url}
        self.people = {name: users[key] for name, key in saved["people"].items()}
        self.channels = {name: places[key] for name, key in saved["channels"].items()}
        self.posted = {name: posted(keys) for name, keys in saved["posted"].items()}
        for holder in (chat, stand_in):
            holder.ana, holder.ben, holder.admin = (self.people[name] for name in ("ana", "ben", "admin"))
            holder.general = self.channels["general"]

    def place(self, name):
        """A channel, or a person's direct conversation with Vouch."""
        return self.channels.get(name) or self.chat.dm_channel(self.people[name])

    def name_of(self, place):
        return next(name for name in (*self.channels, *self.people) if self.place(name) is place)

    def shown_in(self, name):
        """The text of each message that Vouch has there."""
        if self.chat.platform == "slack":
            return [message.text for message in self.chat.slack.posts(self.place(name))]
        here = [message for message in self.chat.teams.messages if message.place is self.place(name)]
        return [message.text for message in here if message.user is self.chat.teams.bot and not message.deleted]

    def _fill_slack(self, slack, saved):
        users, channels, messages = slack.users, slack.channels, {}
        users |= {one["id"]: workspace.User(**one) for one in saved["users"] if one["id"] not in users}
        for one in saved["places"]:
            channels[one["id"]] = workspace.Channel(**one | {"members": {users[key] for key in one["members"]}})
        for one in saved["messages"]:
            links = {"channel": channels[one["channel"]], "user": users[one["user"]]}
            reactions = {name: {users[key] for key in keys} for name, keys in one["reactions"].items()}
            links |= {"only_for": users.get(one["only_for"]), "reactions": reactions}
            messages[one["ts"]] = workspace.Message(**one | links)
        slack.messages += messages.values()
        for _ in range(10_000):  # The stand-in counts from 1 in each run, and no id may come twice.
            slack.new_ts()
        for one in saved["files"]:
            url = f"{slack.url}/files-pri/{one['id']}/{one['name']}"
            slack.files[one["id"]] = workspace.File(
                one["id"], one["name"], one["text"].encode(), users[one["user"]], url
            )
        for one in saved["modals"]:
            body = json.loads(json.dumps(one["body"]).replace(saved["url"], slack.url))
            slack.modals[users[one["user"]]] = [workspace.View(one["id"], users[one["user"]], body)]
        for key, (user, channel) in saved["response_urls"].items():
            # They live for half an hour, so each is issued again.
            self.moved[f"{saved['url']}/respond/{key}"] = slack.new_response_url(users[user], channels[channel])
        return users, channels, lambda keys: messages[keys[0]]

    def _fill_teams(self, teams, saved):
        users, places, messages = {one["id"]: tenant.User(**one) for one in saved["users"]}, teams.places, {}
        for one in saved["places"]:
            teams.add(tenant.Place(**one | {"members": [users[key] for key in one["members"]], "team": None}))
            places[one["id"]].team = places.get(one["team"])
        for one in saved["messages"]:
            links = {"place": places[one["place"]], "user": users.get(one["user"], teams.bot)}
            messages[one["id"]] = tenant.Message(**one | links)
        teams.messages += messages.values()
        teams.files |= {key: text.encode() for key, text in saved["files"].items()}
        while teams.new_id() < max(messages):  # The stand-in counts from the same number in each run.
            pass
        return users, places, lambda keys: Reply([messages[key] for key in keys])
