"""A small project whose port can be broken in several ways."""

import json

CONFIG = """
[target]
module = "built.py"
build = "cp port.py built.py"
suites = ["toy"]
{extra}
[run]
suite_folders = ["contract"]
"""
SUITE = """
id = "toy"
op = [{name = "toy.double"}, {name = "toy.negate"}, {name = "toy.square", required = false}]
requirement = [{id = "toy.arithmetic", statement = "Arithmetic is right."}]
"""
FUNCTIONS = {"double": "2 * n", "negate": "-n", "square": "n * n"}


def write_port(cli, **changes):
    bodies = {name: body for name, body in (FUNCTIONS | changes).items() if body}
    cli.write(
        "port.py", "".join(f"def {name}(n): return {body}\n" for name, body in bodies.items())
    )


def write_project(cli, extra="", module="built.py"):
    cli.write(
        "wireproof.toml", CONFIG.format(extra=extra).replace('"built.py"', json.dumps(module))
    )
    cli.write("contract/suite.toml", SUITE)
    answers = {"double": {2: 4, 3: 6}, "negate": {2: -2}, "square": {3: 9}}
    cases = [
        {
            "id": f"toy/{op}/{n}",
            "requirement": "toy.arithmetic",
            "op": f"toy.{op}",
            "args": [n],
            "value": value,
        }
        for op, pairs in answers.items()
        for n, value in pairs.items()
    ]
    cli.write_lines("contract/cases/all.jsonl", cases)
    write_port(cli)
