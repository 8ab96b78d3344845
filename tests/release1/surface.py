"""What a program can be written against, as plain data that two releases can be compared by."""

import hashlib
import inspect
import re
from pathlib import Path

from pydantic import BaseModel
from typer.main import get_command

import bot
from bot.cli import app


def commands(command=None, name="vouch"):
    """Each command's parameters. An argument is known by its position, and an option by each of its flags."""
    command = command or get_command(app)
    arguments = [one for one in command.params if one.param_type_name == "argument"]
    own = {f"argument {n}": _need(one.required) for n, one in enumerate(arguments, 1)}
    for option in (one for one in command.params if one not in arguments):
        kind = "switch" if option.is_flag else _need(option.required)
        own |= dict.fromkeys([*option.opts, *option.secondary_opts], kind)
    found = {name: own}
    for word in command.list_commands(None) if hasattr(command, "commands") else []:
        found |= commands(command.get_command(None, word), f"{name} {word}")
    return found


def settings():
    """tests/bot/test_settings.py holds this file to the settings that Vouch reads."""
    return sorted(re.findall(r"(?m)^# ([A-Z_]+)=", (Path(bot.__file__).parents[1] / ".env.example").read_text()))


def python_api():
    return {name: _described(getattr(bot, name)) for name in bot.__all__}


def migrations():
    files = sorted(Path(bot.__file__).parents[1].glob("rag_engine/**/migrations/*.sql"))
    return {file.name: hashlib.sha256(file.read_text("utf-8").encode()).hexdigest() for file in files}


def _described(thing):
    if inspect.isclass(thing) and issubclass(thing, Exception):
        return {"kind": "exception"}
    if inspect.isclass(thing) and issubclass(thing, BaseModel):
        return {"kind": "result"} | {f"field {name}": "present" for name in thing.model_fields}
    described = {"kind": "coroutine" if inspect.iscoroutinefunction(thing) else "callable"}
    for number, one in enumerate(inspect.signature(thing).parameters.values(), 1):
        place = "keyword" if one.kind is one.KEYWORD_ONLY else f"{one.kind.description} {number}"
        described[f"{one.name} ({place})"] = "required" if one.default is one.empty else f"default {one.default!r}"
    return described


def _need(required):
    return "required" if required else "optional"
