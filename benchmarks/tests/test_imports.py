"""The benchmarks run after `pip install '.[bench]'` alone, and the tests do not depend on them."""

import ast
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

PROJECT = Path(__file__).parents[2]


def files_in(folder):
    return sorted((PROJECT / folder).rglob("*.py"))


SCRIPTS = [path for path in files_in("benchmarks") if path.parent != Path(__file__).parent]
STAND_INS = [path for path in files_in("tests/fakes") if not path.name.startswith("test_")]


def imported_by(paths):
    """Dotted names, which end in a dot so that a prefix matches whole parts."""
    names = set()
    for path in paths:
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                names.update(f"{alias.name}." for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                names.update(f"{node.module}.{alias.name}." for alias in node.names)
    return names


def extra(name):
    project = tomllib.loads((PROJECT / "pyproject.toml").read_text("utf-8"))["project"]
    return {canonicalize_name(Requirement(line).name) for line in project["optional-dependencies"][name]}


def test_the_tests_do_not_import_the_benchmarks():
    assert [name for name in imported_by(files_in("tests")) if name.startswith("benchmarks.")] == []


def test_the_benchmarks_take_only_the_stand_ins_from_the_tests():
    from_tests = [name for name in imported_by(files_in("benchmarks") + STAND_INS) if name.startswith("tests.")]
    assert from_tests
    assert [name for name in from_tests if not name.startswith("tests.fakes.")] == []


def test_the_benchmarks_and_the_stand_ins_need_no_development_package():
    development_only = extra("dev") - extra("bench")
    providers = packages_distributions()
    missing = []
    for package in {name.partition(".")[0] for name in imported_by(SCRIPTS + STAND_INS)}:
        distributions = {canonicalize_name(name) for name in providers.get(package, [])}
        if distributions and distributions <= development_only:
            missing.append(package)
    assert missing == []
