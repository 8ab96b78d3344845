"""Adds the commands of each chat feature whose folder has a `cli.py`."""

from importlib import import_module, resources
from typing import Any

from typer.core import TyperGroup
from typer.main import get_group

from bot.chat.features import FEATURES


class WithFeatureCommands(TyperGroup):
    """Imports them only for the help, or for a name that is not built in, so that no other command waits."""

    def list_commands(self, ctx: Any) -> list[str]:
        self._add_feature_commands()
        return super().list_commands(ctx)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if cmd_name not in self.commands:
            self._add_feature_commands()
        return super().get_command(ctx, cmd_name)

    def _add_feature_commands(self) -> None:
        for name in FEATURES.names:
            if (resources.files(FEATURES.package) / name / "cli.py").is_file():
                module = import_module(f"{FEATURES.package}.{name}.cli")
                self.commands.update(get_group(module.commands).commands)
