"""The Go and Rust starters, compiled and run. `nox -s starters` runs this file."""

import shutil
from pathlib import Path

import pytest

DEBIAN_CRATES = Path("/usr/share/cargo/registry")
TOOLS = {"go": "go", "rust": "cargo"}
# An edit that breaks the example's key order.
SLIPS = {
    "go": ("jcs.go", "sortKey(parts[a]) < sortKey(parts[b])", "parts[a] < parts[b]"),
    "rust": ("src/ops/jcs.rs", "a.encode_utf16().cmp(b.encode_utf16())", "a.cmp(b)"),
}
# An edit that adds an op which refuses with a code, and one which panics.
OPS = {
    "go": (
        "ops.go",
        '// "kestrel.parseRunnerResultV2": yourFunction,',
        '"kestrel.parseRunnerResultV2": func([]json.RawMessage) (any, error) {'
        ' return nil, Refusal{"no", "OTHER"} },\n'
        '"kestrel.parseRunnerHealthV1": func([]json.RawMessage) (any, error) { panic("no") },',
    ),
    "rust": (
        "src/ops.rs",
        '// ("kestrel.parseRunnerResultV2", your_function),',
        '("kestrel.parseRunnerResultV2",'
        ' |_| Err(crate::Refusal { message: "no".into(), code: Some("OTHER".into()) })),\n'
        '("kestrel.parseRunnerHealthV1", |_| panic!("no")),',
    ),
}


@pytest.fixture(params=TOOLS)
def language(request, tmp_path_factory, monkeypatch):
    assert shutil.which(TOOLS[request.param]), f"install {TOOLS[request.param]}"
    if request.param == "rust" and any(DEBIAN_CRATES.glob("serde_json-*")):
        # With Debian's librust-serde-json-dev, no registry is needed.
        home = tmp_path_factory.mktemp("cargo")
        sources = f'crates-io.replace-with = "debian"\ndebian.directory = "{DEBIAN_CRATES}"\n'
        (home / "config.toml").write_text(f"[source]\n{sources}")
        monkeypatch.setenv("CARGO_HOME", str(home))
    return request.param


def edit(cli, name, old, new):
    file = cli.folder / "wireproof-driver" / name
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


def test_the_starter_passes_as_written_and_the_gate_catches_a_slip(cli, repository, language):
    assert cli("init", "--language", language).status == 0
    done = cli("run", "--strict", "--depth", "10")
    assert done.status == 0 and len(done.ids("pass")) > 100, done.output
    sound = repository.commit()
    edit(cli, *SLIPS[language])
    repository.commit()
    assert cli("gate", "--sha", sound).status == 0
    assert "jcs/keys/astral-sorts-before-high-bmp" in cli("gate", "--sha", "HEAD").ids("fail")


def test_refusals_panics_and_lone_surrogates(cli, language):
    cli.write("go.mod", "module example.invalid/port\n\ngo 1.19\n")
    assert cli("init", "--language", language, "--suite", "kestrel").status == 0
    assert "offers no op" in cli("run").stderr
    edit(cli, *OPS[language])
    if language == "go":
        edit(cli, "ops.go", "package main\n", 'package main\nimport "encoding/json"\n')
    done = cli("run")
    messages = {f["message"] for each in done.results.values() for f in each.get("findings", ())}
    assert "refused with another code" in messages
    assert any("panic" in message for message in messages)
    assert "driver/survives-pipelining" not in done.results
    assert not any("the driver" in message for message in messages)
    case = {"id": "half", "op": "kestrel.parseRunnerResultV2", "args": ["\ud800"], "value": 1}
    cli.write_lines("half.jsonl", [case])
    assert cli("run", "--cases", "half.jsonl").ids("unsupported") == {"half"}
