"""What `wireproof init` is about to write, and how it joins a configuration that exists."""

import json
import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from wireproof.core.errors import InputError
from wireproof.core.files import read_text, read_toml, write_text
from wireproof.core.jsonvalue import Json
from wireproof.engine.config import CONFIG_NAME

_CONFIG = Path(CONFIG_NAME)
_FOLDER_LIST = re.compile(r"(?m)^[ \t]*suite_folders[ \t]*=[ \t]*\[")
_RUN_HEADER = re.compile(r"(?m)^[ \t]*\[[ \t]*run[ \t]*\].*\n?")


def toml_value(value: Json) -> str:
    """JSON and TOML spell text, numbers, booleans and lists alike."""
    if isinstance(value, dict):
        members = (f"{toml_value(key)} = {toml_value(each)}" for key, each in value.items())
        return "{" + ", ".join(members) + "}"
    return json.dumps(value, ensure_ascii=False)


def setting(key: str, value: Json, comment: str = "") -> str:
    return f"{key} = {toml_value(value)}" + (f"   # {comment}" if comment else "")


def build_setting(command: str) -> str:
    comment = "`wireproof gate` runs this first, in a clean copy of the commit"
    return setting("build", command, comment) if command else f'# build = "..."   # {comment}'


@dataclass(frozen=True)
class TableDraft:
    """One `table` of wireproof.toml as `lines`, what it needs under [run], and further files."""

    table: str
    lines: Sequence[str]
    next_step: str
    run: Mapping[str, Json] = field(default_factory=dict)
    files: Mapping[Path, str] = field(default_factory=dict)


def _without_table(text: str, table: str) -> str:
    """Leave out `[table]` and its subtables, each up to the next header and its comments."""
    header = rf"^[ \t]*\[[ \t]*{table}[ \t]*[].]"
    next_table = r"(?:^[ \t]*#[^\n]*\n)*^[ \t]*\[[\w.\" -]+\][ \t]*(?:#[^\n]*)?$"
    return re.sub(rf"(?ms){header}.*?(?={next_table}|\Z)", "", text)


def _with_run_settings(text: str, known: Mapping[str, Json], wanted: Mapping[str, Json]) -> str:
    lines = "".join(f"{setting(key, wanted[key])}\n" for key in wanted if key not in known)
    for folder in wanted.get("suite_folders", ()):
        listed = _FOLDER_LIST.search(text)
        if listed and folder not in known.get("suite_folders", ()):
            text = f"{text[: listed.end()]}{toml_value(folder)}, {text[listed.end() :]}"
    if header := _RUN_HEADER.search(text):
        return f"{text[: header.start()]}{header[0].rstrip()}\n{lines}{text[header.end() :]}"
    return f"{text}\n[run]\n{lines}" if lines else text


def _others(document: Mapping[str, Json], draft: TableDraft) -> dict[str, Json]:
    """Everything in a configuration that the draft must leave as it is."""
    run = {key: value for key, value in document.get("run", {}).items() if key not in draft.run}
    return {**document, draft.table: None, "run": run}


def _config_text(draft: TableDraft, overwrite: bool) -> str:
    table = "".join(f"{line}\n" for line in [f"[{draft.table}]", *draft.lines])
    try:
        before, text = (read_toml(_CONFIG), read_text(_CONFIG)) if _CONFIG.exists() else ({}, "")
    except InputError:
        if not overwrite:
            raise
        before, text = {}, ""
    if draft.table in before and not overwrite:
        raise InputError(_CONFIG, f"[{draft.table}] already exists; --force replaces it")
    kept = _without_table(text.replace("\r\n", "\n"), draft.table).rstrip()
    try:
        text = f"{kept}\n\n{table}".lstrip()
        text = _with_run_settings(text, dict(before.get("run", {})), draft.run)
        if _others(tomllib.loads(text), draft) == _others(before, draft):
            return text
    except (ValueError, TypeError):
        pass
    own = _with_run_settings(table, {}, draft.run)
    raise InputError(_CONFIG, f"it is laid out in a way that init cannot edit; add this:\n{own}")


def write_draft(draft: TableDraft, overwrite: bool) -> list[Path]:
    """Write everything or, if something is in the way, nothing."""
    config = _config_text(draft, overwrite)
    if not overwrite and (taken := next(filter(Path.exists, draft.files), None)):
        raise InputError(taken, "already exists; --force replaces it")
    files = {**draft.files, _CONFIG: config}
    for path, text in files.items():
        write_text(path, text)
    return sorted(files)
