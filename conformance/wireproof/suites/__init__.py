"""One folder for each protocol. Each registers through the `wireproof.suites` entry point."""

from pathlib import Path

import wireproof_golden

GOLDEN = Path(wireproof_golden.__file__).parent
