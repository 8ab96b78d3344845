"""A strict stand-in for Slack that the real slack-bolt talks to."""

from tests.fakes.slack.markup import pings
from tests.fakes.slack.people import FakeSlack

__all__ = ["FakeSlack", "pings"]
