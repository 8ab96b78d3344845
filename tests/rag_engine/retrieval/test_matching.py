import pytest

from rag_engine.models.encoders import Embedder, load_embedder, load_reranker
from rag_engine.retrieval.matching import best_match
from rag_engine.settings import DEFAULT_EMBEDDER, SearchSettings


async def match(question, *candidates, embedder=None):
    reranker = load_reranker(SearchSettings().rerank_model)
    return await best_match(embedder or load_embedder(DEFAULT_EMBEDDER), reranker, question, candidates)


@pytest.mark.parametrize(
    ("verified", "asked"),
    [
        ("How do I swap a shift?", "Hey team, how can I switch shifts?"),
        ("Do I need a helmet on site?", "Are helmets mandatory on site?"),
        ("Who do I contact about a broken chair?", "My chair is broken, who should I contact?"),
        ("Does the warranty cover water damage?", "Is water damage covered by the warranty?"),
        ("How many days of study leave do I get?", "How much study leave do I get?"),
        ("How do I renew my forklift licence?", "What's the procedure to renew a forklift license?"),
    ],
)
async def test_a_colleague_asks_the_same_thing_in_other_words(verified, asked):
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
    assert await match("How can I switch shifts?", *["How do I swap a shift?"] * 2) == 0


async def test_a_script_that_the_models_have_not_learnt_needs_the_same_wording():
    assert await match("北京办公室 几点开门", "上海办公室几点开门？", "北京办公室几点开门？") == 1
    assert await match("北京办公室几点关门？", "北京办公室几点开门？") is None


async def test_among_a_thousand_questions_only_the_likely_one_is_embedded_and_only_once():
    embedded = []

    class Watched(Embedder):
        async def embed_question(self, question):
            embedded.append(question)
            return await super().embed_question(question)

    embedder = Watched(DEFAULT_EMBEDDER)
    candidates = [f"How do I book room {number}?" for number in range(1000)]
    for _ in range(2):
        assert await match("How can I reserve room 617?", *candidates, embedder=embedder) == 617
    assert embedded == ["How can I reserve room 617?", "How do I book room 617?"]
