import shutil
import subprocess
from contextlib import ExitStack

import pytest

from tests.acp_live.runs import EXAMPLES


@pytest.fixture
def examples(tmp_path, node_modules):
    """The example agents, in this test's folder, where Node finds the SDK."""
    for file in EXAMPLES.glob("*.*"):
        shutil.copy(file, tmp_path)


@pytest.fixture
def serve(tmp_path):
    """Starts a server that prints its URL, and gives that. It ends with the test."""
    with ExitStack() as stack:

        def start(*words):
            server = subprocess.Popen(words, cwd=tmp_path, stdout=subprocess.PIPE, text=True)
            stack.enter_context(server)
            stack.callback(server.kill)
            return server.stdout.readline().split()[-1]

        yield start
