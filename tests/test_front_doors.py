"""`bot` uses each part of the engine through the names in that part's `__all__`."""

import ast
from importlib import import_module
from pathlib import Path

import bot

# These are slow to import, so no package imports them for everyone.
IMPORTED_DIRECTLY = {"rag_engine.retrieval.retriever", "rag_engine.answering.probes"}


def engine_imports():
    for path in Path(bot.__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("rag_engine."):
                yield from ((node.module, alias.name) for alias in node.names)


def is_offered(module, name):
    if IMPORTED_DIRECTLY & {module, f"{module}.{name}"}:
        return True
    imported = import_module(module)
    if hasattr(imported, "__path__"):
        return name in imported.__all__
    return module.count(".") == 1


def test_bot_reaches_into_no_part_of_the_engine():
    imports = set(engine_imports())
    assert ("rag_engine.knowledge", "save_answer") in imports
    assert [pair for pair in imports if not is_offered(*pair)] == []
