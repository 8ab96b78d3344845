import pytest

from tests.support.office import LEAVE, Office


@pytest.fixture
async def office(claude, services):
    """A library that holds the leave policy, and has a key for the Claude stand-in."""
    office = Office(services)
    await office.add("/srv/private/leave.md", LEAVE)
    return office
