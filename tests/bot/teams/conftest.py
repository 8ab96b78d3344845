import pytest


@pytest.fixture
def platform():
    return "teams"


@pytest.fixture
def teams(chat):
    """The stand-in itself, for what only Teams does."""
    return chat.teams
