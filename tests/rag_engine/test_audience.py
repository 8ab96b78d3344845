import pytest
from hypothesis import given
from hypothesis import strategies as st

from rag_engine.audience import Identity, Viewer, format_audience, parse_audience
from rag_engine.errors import VouchError


@given(st.from_regex(r"company|(channel|user):([A-Z0-9]{1,11}|teams:[a-z0-9:@._-]{1,40})", fullmatch=True))
def test_an_audience_is_shown_as_it_was_typed(typed):
    assert format_audience(parse_audience(typed)) == typed


@pytest.mark.parametrize(
    "typed",
    ["", "*", "everyone", "company:C1", "channel", "channel:", "channel:#hr", "user:ada", "user:teams:\udc80", "x:C1"],
    ids=ascii,
)
def test_what_is_not_an_audience_is_refused_with_the_right_form(typed):
    with pytest.raises(VouchError, match=r"channel:ID|teams:ID"):
        parse_audience(typed)


def test_a_flag_names_the_same_place_as_the_platform_does_and_no_other():
    viewer = Viewer().including("channel", Identity(platform="slack", tenant="T1", id="C1"))
    flags = ["channel:C1", "channel:slack:C1", "channel:teams:C1", "user:C1", "channel:C11", "company"]
    assert [flag for flag in flags if parse_audience(flag) in viewer.audiences] == flags[:2]


def test_a_teams_id_keeps_its_colons():
    place = Identity(platform="teams", tenant="contoso", id="19:abc@thread.tacv2")
    assert Identity.from_key(place.key) == place
    assert Identity.from_setting("teams:19:abc@thread.tacv2").names(place)
