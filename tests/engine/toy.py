"""Cases for the fake driver."""

import sys
from pathlib import Path

DRIVER = [sys.executable, str(Path(__file__).with_name("fake_driver.py"))]


def echo(value, name=None, **members):
    outcome = {} if {"refused", "anyOf"} & members.keys() else {"value": value}
    return {"id": name or str(value), "op": "toy.echo", "args": [value], **outcome, **members}


def run_cases(cli, cases, *flags, mode=""):
    cli.write_lines("cases.jsonl", cases)
    return cli("run", "--cases", "cases.jsonl", *flags, "--", *DRIVER, mode)
