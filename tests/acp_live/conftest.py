import subprocess
from contextlib import ExitStack

import pytest

from tests.acp_live.runs import Conversation


@pytest.fixture
def talk_to(tmp_path):
    """Starts a command in this test's folder, and ends it with the test."""
    with ExitStack() as stack:

        def start(*words):
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
            process = stack.enter_context(subprocess.Popen(words, cwd=tmp_path, **pipes))
            stack.callback(process.kill)
            return Conversation(process)

        yield start
