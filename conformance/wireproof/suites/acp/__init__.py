"""Agent Client Protocol v1. It has no ops: its rules judge traces, live or recorded."""

from pathlib import Path

from wireproof.engine.suite import Suite
from wireproof.suites import GOLDEN

SUITE: Suite = Suite(data=GOLDEN / "acp", code=Path(__file__).parent)
