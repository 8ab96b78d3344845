from datetime import date

import pytest

from ingestion import pipeline

POLICY = "# Leave\nStaff get 25 days of leave."


@pytest.fixture
def read(monkeypatch):
    names, parse = [], pipeline.parse

    async def reading(raw, *settings):
        names.append(raw.name)
        return await parse(raw, *settings)

    monkeypatch.setattr(pipeline, "parse", reading)
    return names


async def test_the_same_file_again_is_not_read_and_gets_the_same_receipt(library, read):
    first, again = await library.add("leave.md", POLICY), await library.add("leave.md", POLICY)
    assert again == first.model_copy(update={"status": "unchanged", "changed": None})
    assert read == ["leave.md"]


async def test_the_same_file_with_another_audience_tag_or_date_is_still_an_update(library):
    await library.add("leave.md", POLICY)
    for change in ({"audience": "channel:C1"}, {"team": "hr"}, {"effective": date(2020, 1, 1)}):
        assert (await library.add("leave.md", POLICY, **change)).status == "updated"
        assert (await library.add("leave.md", POLICY, **change)).status == "unchanged"


async def test_going_back_to_an_earlier_file_is_an_update(library):
    texts = [POLICY, POLICY.replace("25", "30"), POLICY]
    assert [(await library.add("leave.md", text)).status for text in texts] == ["added", "updated", "updated"]


async def test_no_hash_is_kept_from_which_a_masked_number_could_be_guessed(library):
    for _ in range(2):
        assert (await library.add("card.md", "The card is 4111 1111 1111 1111.")).masked
    assert await library.column("SELECT reading FROM contents") == [None]
