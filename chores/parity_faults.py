"""Measures parity on two services: what it finds of planted faults, and whether it is steady.

    python -m chores.parity_faults [--runs N] [FAULT]...

Each fault is an edit to the REST side of a copy of a service. It must leave exactly the methods
that it touches as gaps. Then each sound service is judged N times while every core is kept busy,
and must give one result.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from wireproof.core.jsonvalue import Json
from wireproof.process.log_tail import LoggedCommand

ROOT = Path(__file__).parent.parent


@dataclass(frozen=True)
class SampleService:
    folder: Path
    rest_file: str


CHAT = SampleService(ROOT / "examples" / "parity-rest", "app.py")
TASKS = SampleService(ROOT / "tests" / "parity" / "task_service", "server.py")


@dataclass(frozen=True)
class PlantedFault:
    service: SampleService
    methods: tuple[str, ...]
    old: str
    new: str


def _before(service: SampleService, method: str, line: str, added: str) -> PlantedFault:
    return PlantedFault(service, (method,), line, f"{added}\n    {line}")


_RENAME = "session = store.rename(session_id, title)"
_ADD = "return web.json_response(snake(tasks.add(new)), status=201)"
_GET = "return web.json_response(shown)"
_MOVE = "return web.json_response(snake(tasks.move(change)))"
_REMOVE = "return web.json_response(tasks.remove(named))"

FAULTS = {
    "white-space-stripped": _before(
        CHAT, "_session/rename", _RENAME, "title.title = title.title.strip()"
    ),
    "cut-at-255": _before(CHAT, "_session/rename", _RENAME, "title.title = title.title[:255]"),
    "non-ascii-mangled": _before(
        CHAT,
        "session/prompt",
        "pieces = store.reply(session_id, message)",
        "message.text = message.text.encode().decode('latin-1')",
    ),
    "trailing-slash-dropped": _before(
        CHAT,
        "session/new",
        'return {"id": store.create(new).id}',
        "new.cwd = new.cwd.rstrip('/') or '/'",
    ),
    "list-stops-at-20": PlantedFault(
        CHAT, ("session/list",), "store.in_folder(cwd),", "store.in_folder(cwd)[:20],"
    ),
    "seconds-for-minutes": _before(
        CHAT,
        "_session/remind",
        'return {"remind_at": store.remind(session_id, reminder)}',
        "reminder.minutes /= 60",
    ),
    "updated-at-not-bumped": PlantedFault(
        CHAT,
        ("_session/rename",),
        _RENAME,
        "session = store.find(session_id)\n    session.title = title.title",
    ),
    "chunk-dropped": PlantedFault(
        CHAT, ("session/prompt",), "in pieces:", "in [each for each in pieces if each.strip()]:"
    ),
    "tags-sorted": _before(
        TASKS, "_tasks/add", _ADD, "if type(new.get('tags')) is list: new['tags'].sort(key=str)"
    ),
    "repeated-tags-merged": _before(
        TASKS,
        "_tasks/add",
        _ADD,
        "if type(tags := new.get('tags')) is list:"
        " new['tags'] = [each for at, each in enumerate(tags) if each not in tags[:at]]",
    ),
    "points-wrap-at-32-bits": _before(
        TASKS,
        "_tasks/add",
        _ADD,
        "if tasks.is_whole(new.get('points'), 0, 2**53): new['points'] %= 2**32",
    ),
    "markup-escaped-on-reading": _before(
        TASKS, "_tasks/get", _GET, "shown['title'] = shown['title'].replace('<', '&lt;')"
    ),
    "time-in-another-zone": _before(TASKS, "_tasks/get", _GET, "shown['updated_at'] += 3_600_000"),
    "search-ignores-case": PlantedFault(
        TASKS,
        ("_tasks/list",),
        "tasks.search(query),",
        "[t for t in tasks.search({}) if query.get('text', '').lower() in t['title'].lower()],",
    ),
    "item-lost-between-pages": PlantedFault(
        TASKS, ("_tasks/list",), "found[start : start", "found[start + (start == 100) : start"
    ),
    "state-in-any-case": _before(
        TASKS, "_tasks/move", _MOVE, "change['state'] = str(change.get('state')).lower()"
    ),
    "maximum-excluded": PlantedFault(
        TASKS,
        ("_tasks/postpone",),
        "delay = await params_of(request)",
        "delay = await params_of(request)\n    tasks.need(delay.get('hours') != 1000)",
    ),
    "streamed-lines-split": PlantedFault(
        TASKS,
        ("_tasks/summarise",),
        "for line in lines)",
        "for whole in lines for line in whole.split('\\n'))",
    ),
    "count-stops-at-100": PlantedFault(
        TASKS,
        ("_tasks/remove",),
        _REMOVE,
        "return web.json_response({'left': min(tasks.remove(named)['left'], 100)})",
    ),
    "answers-normalised": PlantedFault(
        TASKS,
        ("_tasks/add", "_tasks/get", "_tasks/list", "_tasks/move", "_tasks/postpone"),
        "def snake(task):",
        "def snake(task):\n    import unicodedata\n"
        "    task = task | {'title': unicodedata.normalize('NFC', task['title'])}",
    ),
}


def copy_service(service: SampleService, folder: Path, faults: Iterable[str] = ()) -> None:
    """The copy starts with this Python, whichever `python` is on the path."""
    shutil.copytree(service.folder, folder, dirs_exist_ok=True)
    edits = [(service.rest_file, FAULTS[name].old, FAULTS[name].new) for name in faults]
    for name, old, new in [*edits, ("wireproof.toml", '"python"', json.dumps(sys.executable))]:
        text = (folder / name).read_text()
        assert old in text, old
        (folder / name).write_text(text.replace(old, new))


def gaps_in(report: Json) -> set[str]:
    entries = [entry for entry in report["parity"] if "route" in entry]
    return {entry["method"] for entry in entries if entry["status"] != "verified"}


def _judge(service: SampleService, faults: Iterable[str] = ()) -> Json:
    with tempfile.TemporaryDirectory() as name:
        copy_service(service, folder := Path(name), faults)
        author = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
        for words in (["init", "-q"], ["add", "."], [*author, "commit", "-qm", "Plant"]):
            subprocess.run(["git", *words], cwd=folder, check=True)
        command = [sys.executable, "-m", "wireproof", "parity"]
        subprocess.run(command, cwd=folder, capture_output=True, check=False)
        return json.loads((folder / "wireproof-out" / "report.json").read_bytes())


@contextmanager
def _busy_cores(count: int) -> Iterator[None]:
    with ExitStack() as stack:
        for _ in range(count):
            stack.enter_context(LoggedCommand([sys.executable, "-c", "while True: pass"], ROOT))
        yield


def _is_found(name: str) -> bool:
    fault = FAULTS[name]
    gaps = gaps_in(report := _judge(fault.service, [name]))
    is_exact = gaps == set(fault.methods) and not report["problems"]
    first: Json = next(
        (each["findings"][0] for each in report["results"] if "findings" in each), {}
    )
    shown = first.get("paste") or first.get("place") or report["problems"]
    print(f"{'found' if is_exact else 'WRONG'}  {name}: {sorted(gaps)}  {shown}", flush=True)
    return is_exact


def _is_steady(service: SampleService, runs: int) -> bool:
    outcomes = set()
    for _ in range(runs):
        report = _judge(service)
        results = [[each["id"], each["status"], each.get("note")] for each in report["results"]]
        outcomes.add(json.dumps([report["verdict"], sorted(gaps_in(report)), results]))
    is_steady = len(outcomes) == 1 and json.loads(min(outcomes))[:2] == ["pass", []]
    print(f"{'steady' if is_steady else 'WRONG'}  {service.folder.name}: {runs} runs", flush=True)
    if not is_steady:
        print(*outcomes, sep="\n")
    return is_steady


def main() -> int:
    parser = argparse.ArgumentParser(description="Measure parity on two services.")
    parser.add_argument("faults", nargs="*", help="by default all; `none` for none")
    parser.add_argument("--runs", type=int, default=20, help="of each sound service")
    parser.add_argument("--load", type=int, default=os.cpu_count(), help="busy processes")
    options = parser.parse_args()
    held = [_is_found(name) for name in options.faults or FAULTS if name != "none"]
    if options.runs:
        with _busy_cores(options.load):
            held += [_is_steady(service, options.runs) for service in (CHAT, TASKS)]
    return 0 if all(held) else 1


if __name__ == "__main__":
    sys.exit(main())
