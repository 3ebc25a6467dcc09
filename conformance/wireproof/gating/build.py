"""Runs a commit's build command."""

import os
import subprocess
import tempfile
from pathlib import Path

from wireproof.core import limits
from wireproof.core.errors import SetupError
from wireproof.drivers.process_tree import ProcessTree, describe_exit

BUILD_SECONDS = 1800.0
_LINES_SHOWN = 30


def build(command: str, folder: Path, seconds: float) -> None:
    """Run it in the platform's shell. Whatever it leaves running is ended."""
    with tempfile.TemporaryFile() as log:
        tree = ProcessTree(command, folder, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        try:
            if (status := tree.root.wait(seconds)) == 0:
                return
            cause = describe_exit(status)
        except subprocess.TimeoutExpired:
            cause = f"did not end within {seconds:g} s"
        finally:
            tree.kill()
        log.seek(max(log.seek(0, os.SEEK_END) - limits.STDERR_BYTES, 0))
        lines = log.read().decode(errors="replace").splitlines()[-_LINES_SHOWN:]
    raise SetupError("\n".join([f"the build failed: `{command}` {cause}", *lines]))
