"""Reading a named section, and nothing next to it."""

from rag_engine.knowledge.scope import Scope
from rag_engine.retrieval.sections import read_section
from tests.support.library import EVERYTHING


async def read(library, document, section=""):
    return " ".join(passage.text for passage in await read_section(library.db, Scope(EVERYTHING), document, section))


async def test_a_section_comes_with_its_subsections_and_from_the_named_document(library):
    parts = {"## 4.2 Taxis": "Taxi.", "### 4.2.1 Night": "Night.", "## 4.20 Boats": "Boat.", "## 14.2 Air": "Air."}
    await library.add("a.md", "# Travel policy\n\n" + "\n\n".join(f"{h}\n\n{text}" for h, text in parts.items()))
    assert await read(library, "the travel policy", "section 4.2") == "Taxi. Night."
    assert await read(library, "Travel", "4.20") == await read(library, "travel policy", "boats") == "Boat."
    assert await read(library, "travel policy") == "Taxi. Night. Boat. Air."
    assert await read(library, "travel policy", "4.3") == await read(library, "leave policy", "4.2") == ""


async def test_an_article_is_not_the_chapter_of_the_same_number(library):
    parts = ["## Chapter 1", "### Article 9 Data", "Nine.", "## Chapter 9", "### Article 90", "Ninety."]
    await library.add("rules.md", "# Rules\n\n" + "\n\n".join(parts))
    assert await read(library, "Rules", "Article 9") == await read(library, "Rules", "Art. 9") == "Nine."
    assert await read(library, "Rules", "chapter 9") == "Ninety."


async def test_an_article_is_found_in_a_text_with_no_headings(library):
    articles = [f"Article {n}. " + f"Rule {word} applies to all. " * 60 for n, word in ((8, "h"), (9, "i"), (90, "z"))]
    await library.add("statute.txt", "\n\n".join(articles))
    text = await read(library, "statute", "Article 9")
    assert text.count("Rule i") >= 60 and text.count("Rule z") < 60 and text.count("Rule h") < 60
