"""A strict stand-in for Teams, the Bot Connector and Microsoft's sign-in."""

from tests.fakes.teams.people import FakeTeams

__all__ = ["FakeTeams"]
