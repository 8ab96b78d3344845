"""All of Vouch's settings, grouped by concern. docs/reference/settings.md describes each."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_type_hints

from pydantic import ValidationError
from pydantic.fields import FieldInfo

from bot.settings.env_file import check_lines
from bot.settings.operation import (
    ApiSettings,
    ConsoleSettings,
    LimitSettings,
    MonitoringSettings,
    NoticeSettings,
    PriceSettings,
    SyncSettings,
)
from bot.settings.people import AccessSettings, ReviewSettings
from bot.settings.platforms import SlackSettings, TeamsSettings
from ingestion.settings import IngestionSettings
from rag_engine.errors import VouchError
from rag_engine.settings import SettingsGroup


@dataclass(frozen=True)
class Settings(IngestionSettings):
    api: ApiSettings
    console: ConsoleSettings
    monitoring: MonitoringSettings
    access: AccessSettings
    reviews: ReviewSettings
    notices: NoticeSettings
    limits: LimitSettings
    prices: PriceSettings
    sync: SyncSettings
    slack: SlackSettings
    teams: TeamsSettings


_GROUPS: dict[str, type[SettingsGroup]] = get_type_hints(Settings)


def variables() -> dict[str, FieldInfo]:
    """Every setting, by the name of its environment variable."""
    return {_variable(group, name): field for group in _GROUPS.values() for name, field in group.model_fields.items()}


def load_settings(env_file: Path = Path(".env"), **overrides: Any) -> Settings:
    """An override is named like its variable, as in `ANTHROPIC_API_KEY=None`, or `top_k=3` for VOUCH_TOP_K."""
    by_variable = {_overridden_variable(name): value for name, value in overrides.items()}
    groups: dict[str, Any] = {}
    problems: list[str] = []
    try:
        check_lines(env_file)
    except (UnicodeDecodeError, PermissionError):
        raise VouchError("The .env file in this folder cannot be read. Save it as UTF-8, readable by you.") from None
    for name, group in _GROUPS.items():
        try:
            groups[name] = group(_env_file=env_file, **_arguments(group, by_variable))
        except ValidationError as error:
            problems += _problems(group, error)
    if problems:
        raise VouchError("\n".join(dict.fromkeys(problems)))
    return Settings(**groups)


def _overridden_variable(name: str) -> str:
    if name.isupper():
        return name
    return f"VOUCH_{name.upper()}"


def _variable(group: type[SettingsGroup], field: str) -> str:
    alias = group.model_fields[field].validation_alias
    return str(alias or group.model_config["env_prefix"] + field.upper())


def _arguments(group: type[SettingsGroup], overrides: dict[str, Any]) -> dict[str, Any]:
    arguments = {}
    for name, field in group.model_fields.items():
        if (variable := _variable(group, name)) in overrides:
            arguments[str(field.validation_alias or name)] = overrides[variable]
    return arguments


def _problems(group: type[SettingsGroup], error: ValidationError) -> list[str]:
    """Built by hand, because pydantic's own message repeats the values, secrets included."""
    problems = []
    for problem in error.errors():
        name, *path = problem["loc"] or ("",)
        setting = str(name)
        if setting in group.model_fields:
            setting = _variable(group, setting)
        # A place in a list, counted from 0, would tell the user nothing.
        inside = ".".join(part for part in path if isinstance(part, str))
        problems.append(": ".join(filter(None, [setting, inside, problem["msg"].removeprefix("Value error, ")])))
    return problems
