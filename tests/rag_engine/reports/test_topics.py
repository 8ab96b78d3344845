"""Questions are grouped behind the answers, and each viewer sees only what they may."""

from bot.chat.features.privacy import forget_older_than, forget_person
from rag_engine.audience import Viewer
from rag_engine.reports import Days, count_ungrouped, examine_gaps, group_questions, list_topics
from rag_engine.reports.shared_words import shared_words
from rag_engine.retrieval import add_groups
from tests.support.library import EVERYTHING
from tests.support.questions import PARKING, SPECTACLES, asked, person

MONTH = Days.last(30)


async def topics(library, viewer=EVERYTHING, *, unanswered=False):
    await group_questions(library.db, None)
    return await list_topics(library.db, viewer, MONTH, unanswered=unanswered, limit=10)


async def test_private_questions_count_from_five_people_and_not_once_one_is_forgotten(library):
    private = ["Is fertility treatment covered?", "Does our plan cover fertility treatment for my wife Zelda?"]
    for number in (1, 2, 3, 4, 4, 4):
        await asked(library, private[number % 2], by=number, private=True)
        await asked(library, PARKING[0], by=number, private=True)
    await asked(library, PARKING[1], by=9)
    assert [(topic.name, topic.count) for topic in await topics(library)] == [(PARKING[1], 1)]

    await asked(library, private[0], by=5, private=True)
    await asked(library, PARKING[0], by=5, private=True)
    parking, fertility = await topics(library, unanswered=True)
    assert (parking.name, parking.count, parking.private, parking.others) == (PARKING[1], 8, 7, [])
    assert (fertility.name, fertility.count, fertility.question) == ("covered, fertility, treatment", 7, None)

    await forget_person(library.services, person(5))
    assert [(topic.name, topic.count) for topic in await topics(library)] == [(PARKING[1], 1)]


def test_a_private_topic_is_never_named_after_a_person_a_number_or_an_address():
    questions = ["Is Bob Miller leaving with 9000 in severance, says bob@example.com?"] * 4
    assert set(shared_words([*questions, "is bob miller leaving? 9000 severance, bob@example.com"])) == {
        "leaving",
        "severance",
    }
    assert shared_words(["我的离婚算带薪假吗"] * 5) == []


async def test_no_vector_outlives_its_question_and_the_rest_are_grouped_again(library):
    await asked(library, PARKING[0], days_ago=20)
    await topics(library)
    for question in (PARKING[1], "连休几天？", "连休几天", "工资什么时候发？"):
        await asked(library, question)
    assert [topic.count for topic in await topics(library)] == [2, 2, 1]

    await forget_older_than(library.services, 10)
    assert await library.column("SELECT count(embedding) FROM question_groups") == [0]
    assert await count_ungrouped(library.db, MONTH) == 1
    assert [topic.count for topic in await topics(library)] == [2, 1, 1]


async def test_a_question_that_drew_on_a_private_or_removed_document_is_not_even_counted(library):
    plan = await library.add("plan.md", "# Merger\n\nThe Zanzibar merger closes in May.", "channel:C1")
    await asked(library, "And when?", standalone="When is the Zanzibar merger?", evidence={plan.document})
    assert [topic.name for topic in await topics(library)] == ["When is the Zanzibar merger?"]
    assert await topics(library, Viewer.company()) == []
    await library.remove("plan.md")
    assert await topics(library) == [] and await library.column("SELECT id FROM question_groups") == []


async def test_a_gap_is_told_from_other_words_and_goes_once_it_is_mended(library):
    await library.add("office.md", SPECTACLES)
    for question in ("Do you pay for eyeglasses?", "Do you pay for eyeglasses?", "Can I bring my dog to work?"):
        await asked(library, question)

    async def gaps():
        await topics(library)
        await examine_gaps(library.services.engine)
        return [(t.gap.kind, t.gap.term, t.gap.meaning) for t in await topics(library, unanswered=True)]

    assert await gaps() == [("other_words", "eyeglasses", "spectacles"), ("missing", None, None)]
    await add_groups(library.db, [["eyeglasses", "spectacles"]])
    await library.add("dogs.md", "# Dogs\n\nYou can bring your dog to work on Fridays.")
    assert await gaps() == []
