import random
from importlib import resources

from hypothesis import given
from hypothesis import strategies as st

from rag_engine.audience import Viewer, parse_audience
from rag_engine.knowledge.scope import Scope
from rag_engine.retrieval.vocabulary import add_groups, remove_terms, reword
from rag_engine.retrieval.vocabulary.keys import key_of, spans
from rag_engine.store import migrate
from tests.support.library import EVERYTHING

HANDBOOK = """# Handbook
## Time away
Annual leave accrues monthly. Plan your vacation early.
## Approval
Your manager approves annual leave. You may also ask for **Leave Without Pay** (LWOP).
## Benefits
Health insurance, mortgage advice and invested shares are explained by Jonathan. We show reverence for the fog.
## Tools
Reset your password in the Central Access Tool (CAT). A CDW (collision damage waiver) is included. We use kubectl.
"""


async def worded(library, question, viewer=EVERYTHING):
    return await reword(library.db, Scope(viewer), question)


async def test_a_question_gains_the_names_that_the_documents_use(library):
    await library.add("handbook.md", HANDBOOK)
    wording = await worded(library, "pto accrual rate?")
    assert wording.text == "annual leave accrual rate?"
    assert wording.synonyms == {"pto": ["annual leave", "vacation"]}

    wording = await worded(library, "Who approves annual leave?")
    assert (wording.text, wording.synonyms) == ("Who approves annual leave?", {"annual leave": ["vacation"]})
    for unchanged in ["is pto annual leave?", "where is my payslip?", "mail pto@example.com", "", "' %s \\ ("]:
        assert (await worded(library, unchanged)).text == unchanged


async def test_admins_override_and_remove_built_in_terms(library):
    await library.add("handbook.md", HANDBOOK + "\nThe Patent Office is next door. 年假 is approved by Émile Zola.")
    await add_groups(library.db, [["PTO", "Patent Office"], ["休假", "年假"], ["the author", "émile zola"]])
    await remove_terms(library.db, ["vacation"])
    assert (await worded(library, "PTOs? 休假多少天")).synonyms == {"PTOs": ["Patent Office"], "休假": ["年假"]}
    assert (await worded(library, "the author")).synonyms == {"the author": ["émile zola"]}
    assert (await worded(library, "paid time off, vacation")).synonyms == {"paid time off": ["annual leave"]}


async def test_acronyms_are_learnt_both_ways_and_go_with_their_document(library):
    await remove_terms(library.db, ["LWOP", "leave without pay"])
    await library.add("handbook.md", HANDBOOK)
    expected = {
        "can I take lwop?": {"lwop": ["Leave Without Pay"]},
        "leave without pay": {"leave without pay": ["LWOP"]},
        "cdw or collision damage waivers": {"cdw": ["collision damage waiver"], "collision damage waivers": ["CDW"]},
        "is CAT down?": {"CAT": ["Central Access Tool"]},
        "can I bring my cat?": {},
    }
    assert {question: (await worded(library, question)).synonyms for question in expected} == expected
    await library.remove("handbook.md")
    assert await library.column("SELECT long FROM acronyms") == []


async def test_what_is_not_a_definition_is_not_learnt(library):
    text = "Ask the office in Boston (USA). Pay is monthly (see HR). Use the [Travel Card](https://a.example/x) (TC)."
    assert await library.db.all("SELECT * FROM acronyms_in(%s)", [text]) == [{"short": "TC", "long": "Travel Card"}]


async def test_the_migration_learns_from_documents_that_were_stored_before(library):
    await library.add("handbook.md", HANDBOOK)
    [script] = [script for script in migrate.migrations().values() if "CREATE TABLE acronyms" in script]
    undo = "DROP TABLE glossary, acronyms; DROP FUNCTION term_key, acronyms_in, learn_acronyms CASCADE;"
    await library.db.execute((undo + script).encode())
    assert (await worded(library, "cdw")).synonyms == {"cdw": ["collision damage waiver"]}


async def test_only_readable_documents_lend_their_words(library):
    chance = random.Random(0)
    secrets = {"ZQP": "zebra quota plan", "WMB": "walrus merger budget", "OLF": "otter layoff forecast"}
    places = dict(zip(secrets, ["channel:C1", "channel:C2", "user:U1"], strict=True))
    await library.add("all.md", f"{', '.join(secrets)}. A walrus merger budget.", "company")
    for short, long in secrets.items():
        await library.add(f"{short}.md", f"The {long} ({short}) is secret.", places[short])
    for _ in range(8):
        readable = chance.sample(sorted(secrets), chance.randint(0, 3))
        viewer = Viewer(frozenset(["company", *(parse_audience(places[short]) for short in readable)]))
        wording = await worded(library, "ZQP, WMB, OLF and the forcast", viewer)
        assert wording.synonyms == {short: [secrets[short]] for short in readable}
        assert ("forecast" in wording.spelt) == ("OLF" in readable)


async def test_typos_are_mended_and_nothing_else(library):
    await library.add("handbook.md", HANDBOOK)
    mended = {
        "Insurnace, pasword and mortage?": "Insurance, password and mortgage?",
        "how do I get kubeclt": "how do I get kubectl",
        "who aproves anual leave": "who approves annual leave",
    }
    assert {question: (await worded(library, question)).spelt for question in mended} == mended
    for question in [
        "severance for my dog",
        "doesnt the approver see unvested shares?",
        "ask jonathon or Mr Mortage",
        "what is pasword_2, `pasword`, PASWORD or pasword.txt at https://a.example/mortage",
        "Wie kann ich mein passwort ändern?",
    ]:
        assert (await worded(library, question)).spelt == question


def test_no_built_in_term_is_in_two_groups():
    lines = resources.files("rag_engine.retrieval.vocabulary").joinpath("glossary.txt").read_text("utf-8").splitlines()
    keys = [key_of(term) for line in lines if " = " in line for term in line.split(" = ")]
    assert len(keys) == len(set(keys)) > 300


@given(st.text("ab s(),.-`@年é", max_size=30))
def test_a_span_is_a_piece_of_the_question_with_its_own_key(question):
    for span in spans(question):
        assert (span.text, span.key) == (question[span.start : span.end], key_of(span.text))
