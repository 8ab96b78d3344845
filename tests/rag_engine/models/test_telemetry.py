import os
import subprocess
import sys

import pytest


@pytest.mark.parametrize("first", ["rag_engine.models", "ingestion.readers.pdf.ocr"])
def test_the_libraries_that_run_models_report_to_nobody(first):
    script = f"import {first}, os; print(os.environ['ORT_DISABLE_TELEMETRY'], os.environ['HF_HUB_DISABLE_TELEMETRY'])"
    environment = {name: value for name, value in os.environ.items() if not name.endswith("_TELEMETRY")}
    done = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True, check=True)
    assert done.stdout.split() == ["1", "1"]
