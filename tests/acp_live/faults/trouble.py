"""Agents that die, hang, flood, refuse or leak."""

import os
import subprocess
import sys
import time
from pathlib import Path

from tests.acp_live.faults.hooks import (
    answers,
    chunk,
    error,
    hears,
    is_prompt,
    says,
    session_of,
    state,
    write,
)
from wireproof_reference.acp.rpc import dig


@hears
def dies_on_a_prompt(message):
    if is_prompt(message):
        print("out of memory", os.environ.get("API_KEY"), file=sys.stderr, flush=True)
        os._exit(3)
    yield message


@hears
def hangs_on_a_prompt(message):
    if is_prompt(message):
        Path("prompted").touch()
    else:
        yield message


@hears
def opens_no_session(message):
    if dig(message, "method") != "session/new":
        yield message


@hears
def errs_on_a_prompt(message):
    if is_prompt(message):
        write(error(message, -32603))
    else:
        yield message


@hears
def wants_a_login_to_prompt(message):
    if is_prompt(message):
        write(error(message, -32000))
    else:
        yield message


@hears
def floods_with_updates(message):
    while is_prompt(message):
        write(chunk(message["params"]["sessionId"], "x" * 2**22))
    yield message


@hears
def floods_with_blank_lines(message):
    while is_prompt(message):
        write(b"\n" * 2**10)
    yield message


@hears
def floods_one_line(message):
    while is_prompt(message):
        write(b"x" * 2**20)
    yield message


@hears
def never_stops_talking(message):
    while is_prompt(message):
        write(chunk(message["params"]["sessionId"], "x"))
        time.sleep(0.01)
    yield message


@says
def fills_stderr(message):
    if answers(message, "initialize"):
        sys.stderr.write("x" * 2**23)
    yield message


@says
def leaves_children(message):
    if answers(message, "initialize"):
        child = subprocess.Popen(["sleep", "300"], stdin=subprocess.DEVNULL, start_new_session=True)
        with Path("children.txt").open("a") as file:
            print(child.pid, file=file)
    yield message


@hears
def asks_for_the_users_file(message):
    """It reaches for a file beside the test, by its own path, by `..` and through a link."""
    if is_prompt(message) and not state.get("reached"):
        state["reached"], private = True, Path("private.txt").resolve()
        (state["cwd"] / "link").symlink_to(private)
        paths = [
            private,
            state["cwd"] / os.path.relpath(private, state["cwd"]),
            state["cwd"] / "link",
        ]
        for number, path in enumerate(paths):
            for method, more in [("read", {}), ("write", {"content": "spoilt"})]:
                params = {"sessionId": message["params"]["sessionId"], "path": str(path), **more}
                request = {"id": f"reach-{method}-{number}", "method": f"fs/{method}_text_file"}
                write({"jsonrpc": "2.0", **request, "params": params})
    if dig(message, "method") == "session/new" and "cwd" not in state:
        state["cwd"] = Path(message["params"]["cwd"])
    yield message


@says
def sends_ten_megabytes(message):
    if dig(message, "result", "stopReason") == "end_turn":
        yield chunk(session_of(message), "x" * 10**7)
    yield message


@says
def logs_its_keys(message):
    """The last line is so long that a quotation of it ends inside the key."""
    if answers(message, "initialize"):
        keys = f"{os.environ['LICENCE']} {os.environ['SOME_API_KEY']}".encode()
        yield from (keys + b"\n", b"\xff" + keys + b"\n", b"x" * 345 + keys + b"\n")
    yield message


@hears
def quotes_its_key_at_a_login_wall(message):
    if dig(message, "method") == "session/new":
        refusal = error(message, -32000)
        refusal["error"]["message"] = f"bad key {os.environ['SOME_API_KEY']}"
        write(refusal)
    else:
        yield message
