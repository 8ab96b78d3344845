import os
from pathlib import Path

import pytest

from ingestion.sources.files import load, walk
from rag_engine.errors import VouchError


def test_a_folder_is_walked_in_order_without_hidden_files_or_loops(tmp_path):
    for name in ["d/b.md", "d/a/z.png", "d/.git/c", "d/.env", "d/~$b.docx", "shared/s.md", "outside.md"]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("x")
    for link, target in [("d/a/up", "."), ("d/0", "d/a"), ("d/link", "shared"), ("shared/back", "d")]:
        (tmp_path / link).symlink_to(tmp_path / target)
    assert [str(path.relative_to(tmp_path)) for path in walk(tmp_path / "d")] == ["d/a/z.png", "d/b.md", "d/link/s.md"]


def test_an_unreadable_subfolder_is_reported(tmp_path, monkeypatch):
    (tmp_path / "locked").mkdir()
    listing = Path.iterdir

    def refuse_locked(path):  # File modes do not stop root, as whom tests often run.
        if path.name == "locked":
            raise PermissionError
        return listing(path)

    monkeypatch.setattr(Path, "iterdir", refuse_locked)
    (found,) = walk(tmp_path)
    with pytest.raises(VouchError, match="locked cannot be read: permission denied"):
        load(found, 10)


def test_a_file_is_known_by_its_absolute_path(tmp_path, monkeypatch):
    (tmp_path / "a.md").write_text("25 days")
    monkeypatch.chdir(tmp_path)
    document = load(Path("a.md"), 7)
    assert (document.source, document.name, document.data) == (str(tmp_path / "a.md"), "a.md", b"25 days")


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("gone", "does not exist"),
        ("big", "too large"),
        ("pipe", "pipe"),
        ("loop", "cannot be read"),
        ("\udce9", "Rename"),
    ],
    ids=range(5),
)
def test_what_cannot_be_loaded_says_why(tmp_path, name, cause):
    (tmp_path / "big").write_text("x" * 11)
    (tmp_path / "loop").symlink_to("loop")
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(VouchError, match=cause):
        load(tmp_path / name, 10)
