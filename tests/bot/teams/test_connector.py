async def test_a_call_that_is_not_implemented_is_not_retried_so_the_reply_still_comes(chat, teams, handbook):
    teams.fail("member", 501, times=1000)
    assert await chat.mention("How many days of leave do I get?")
    assert len(teams.called("member")) == 1
