import asyncio

from bot.chat.queue.batcher import Batcher


async def test_what_comes_together_is_written_together_and_a_bad_item_fails_alone():
    written = []

    async def write(items):
        if "bad" in items:
            raise ValueError
        written.append(items)

    batcher = Batcher(write)
    await asyncio.gather(*map(batcher.add, "abc"))
    outcomes = await asyncio.gather(*map(batcher.add, ["d", "bad", "e"]), return_exceptions=True)
    assert written == [["a", "b", "c"], ["d"], ["e"]]
    assert [type(outcome) for outcome in outcomes] == [type(None), ValueError, type(None)]
