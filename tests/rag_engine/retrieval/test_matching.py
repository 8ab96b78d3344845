import pytest

from rag_engine.models.encoders import load_embedder, load_reranker
from rag_engine.retrieval.matching import best_match, conflict
from rag_engine.settings import DEFAULT_EMBEDDER, SearchSettings


async def match(question, *candidates):
    reranker = load_reranker(SearchSettings().rerank_model)
    return await best_match(load_embedder(DEFAULT_EMBEDDER), reranker, question, candidates)


@pytest.mark.parametrize(
    ("verified", "asked"),
    [
        ("How do I swap a shift?", "Hey team, how can I swap shifts?"),
        ("Do I need a helmet on site?", "Are helmets mandatory on site?"),
        ("How long is parental leave?", "how long does parental leave last"),
        ("How many days of study leave do I get?", "How much study leave do I get?"),
        ("How do I renew my forklift licence?", "What's the procedure to renew a forklift licence?"),
    ],
)
async def test_a_colleague_asks_the_same_thing_in_another_form(verified, asked):
    assert await match(asked, "Where is the canteen?", verified) == 1
    assert await match(verified, asked) == 0


@pytest.mark.parametrize(
    ("verified", "asked"),
    [
        ("where is the lisbon warehouse", "where is the porto warehouse"),
        ("Do drivers get uniforms?", "Do cleaners get uniforms?"),
        ("Is version 1.5 supported?", "Is version 15 supported?"),
        ("Where is the C# style guide?", "Where is the C++ style guide?"),
        ("Which tips are taxable?", "Which tips aren't taxable?"),
        ("What is the shift premium?", "What is the night shift premium?"),
        ("How much is the course?", "How long is the course?"),
        ("Can I wear a uniform?", "Must I wear a uniform?"),
        ("How do I clock in?", "How do I clock out?"),
        ("When is the shuttle to the station?", "When is the shuttle from the station?"),
        ("Can I call a customer?", "Can a customer call me?"),
        ("Do auditors check accountants?", "Are auditors checked by accountants?"),
        ("who is the it lead", "who is the lead"),
    ],
)
async def test_a_near_miss_gets_no_verified_answer(verified, asked):
    assert await match(asked, verified) is None
    assert await match(verified, asked) is None


async def test_the_same_wording_and_an_empty_list_need_no_model():
    assert await best_match(None, None, "Where is the sauna?", []) is None
    assert await best_match(None, None, "?!", ["..."]) is None
    assert await best_match(None, None, "WHERE is  the sauna", ["Why?", *["Where is the sauna?"] * 2]) == 1


async def test_the_earliest_of_equal_paraphrases_wins():
    assert await match("How can I swap shifts?", *["How do I swap a shift?"] * 2) == 0


async def test_a_script_that_the_models_have_not_learnt_needs_the_same_wording():
    assert await match("北京办公室 几点开门", "上海办公室几点开门？", "北京办公室几点开门？") == 1
    assert await match("北京办公室几点关门？", "北京办公室几点开门？") is None


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ("Who signs orders over $500?", "who signs orders over $5,000", True),
        ("Is a note due after 3 days?", "out for three days, is a note due?", False),
        ("What is the rent in Lisbon?", "What is the rent in Porto?", True),
        ("What is the rent in Lisbon?", "rent in porto?", True),
        ("What is the rent in Lisbon?", "lisbon rent amount?", False),
        ("Is there a UK pension?", "Is there a US pension?", True),
        ("Which tips are taxable?", "Which tips aren't taxable?", True),
        ("Who can sign a lease?", "Who can't sign a lease?", True),
        ("What if I lose my key?", "I can't find my key", False),
    ],
)
def test_another_figure_another_name_or_a_negation_is_a_conflict(one, other, expected):
    evidence = "The rent is 900 in Lisbon and 700 in Porto."
    assert conflict(one, other, evidence) == conflict(other, one, evidence) == expected
