"""The usual way: a pytest test for each case, over one driver process."""

import json
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

CASES = [json.loads(line) for line in Path("few.jsonl").read_text().splitlines()]


@pytest.fixture(scope="session")
def driver() -> Iterator[Any]:
    pipe = subprocess.PIPE
    with subprocess.Popen(["node", "driver.mjs"], stdin=pipe, stdout=pipe, text=True) as process:
        yield process


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_case(driver: Any, case: Any) -> None:
    request = {"jsonrpc": "2.0", "id": 1, "method": case["op"], "params": case["args"]}
    print(json.dumps(request), file=driver.stdin, flush=True)
    assert json.loads(driver.stdout.readline())["result"] == case["value"]
