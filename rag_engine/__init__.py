"""From a question to a cited answer. Knows no chat platform."""

import os

# Both libraries report their use to their makers, unless this is set before they are imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
