import sys

import pytest


@pytest.fixture
def without_ocr(monkeypatch):
    """As if the extra were not installed, whether or not it is."""
    monkeypatch.setitem(sys.modules, "rapidocr", None)
