import pytest

CASES = [
    {"id": "value", "op": "toy.addOne", "args": [1], "value": 2},
    {"id": "refusal", "op": "toy.addOne", "args": [-1], "refused": True, "code": "NEGATIVE"},
    {"id": "mistake", "op": "toy.addOne", "args": [None], "refused": True},
    {"id": "overflow", "op": "toy.addOne", "args": [99], "refused": True},
    {"id": "nan", "op": "toy.addOne", "args": [7], "value": None},
]
PYTHON = """
    import os
    print("importing")
    class Invalid(TypeError):
        code = "NEGATIVE"
    {prefix}def {name}(n):
        print("called"); os.write(1, b"raw")
        if n < 0: raise Invalid("negative")
        def forever(): return forever()
        return forever() if n == 99 else float("nan") if n == 7 else n + 1
"""
BODY = """(n) {
      console.log("called"); process.stdout.write("raw");
      if (n.valueOf() < 0) throw Object.assign(new Error("negative"), { code: "NEGATIVE" });
      const forever = () => 1 + forever();
      return n === 99 ? forever() : n === 7 ? NaN : n + 1;
    }"""
MODULES = {
    "snake.py": PYTHON.format(prefix="", name="add_one"),
    "json.py": PYTHON.format(prefix="async ", name="addOne"),
    "esm.mjs": f"console.log('importing'); export async function addOne{BODY}",
    "common.cjs": f"const api = {{}}; api.add_one = function {BODY}; module.exports = api;",
    "default.mjs": f"export default function addOne{BODY}",
}


def judge(cli, module, *flags):
    cli.write_lines("cases.jsonl", CASES)
    return cli("run", "--cases", "cases.jsonl", "--module", module, *flags)


def assert_judged(done):
    assert done.report["target"]["kind"] == "module"
    assert done.ids("pass") == {"value", "refusal"}, done.output
    assert done.ids("error", "warn") == {"mistake", "overflow", "nan"}


@pytest.mark.parametrize("name", MODULES)
def test_exports_are_found_and_mistakes_are_no_refusals(cli, request, name):
    if not name.endswith(".py"):
        request.getfixturevalue("node")
    cli.write(f"lib/{name}", MODULES[name])
    assert_judged(judge(cli, f"lib/{name}"))
    assert "mistake" in judge(cli, f"lib/{name}", "--refusal", "TypeError").ids("pass")


def test_a_python_package_by_name_and_by_path(cli):
    cli.write("port/inner.py", MODULES["snake.py"])
    cli.write("port/__init__.py", "from .inner import add_one as increment")
    for name in ("port", "./port", "port/__init__.py"):
        assert_judged(judge(cli, name, "--map", "addOne=increment"))
    assert not list(cli.folder.rglob("__pycache__"))


def test_a_javascript_package_by_name_and_by_folder(cli, node):
    manifest = '{"name":"port","version":"1.2.3","type":"module","exports":{"import":"./x.js"}}'
    cli.write("node_modules/port/package.json", manifest)
    cli.write("node_modules/port/x.js", MODULES["esm.mjs"])
    for name in ("port", "npm:port", "./node_modules/port"):
        assert_judged(done := judge(cli, name))
        assert [done.report["target"][key] for key in ("name", "version")] == ["port", "1.2.3"]


def test_a_module_that_cannot_load_exits_2(cli):
    done = judge(cli, "absent_module")
    assert done.status == 2 and "No module named 'absent_module'" in done.stderr
