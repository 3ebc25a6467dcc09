import json
import subprocess

import pytest

from tests.engine.toy import DRIVER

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


def write_typescript(cli):
    """What plain type stripping cannot load: an enum, and neighbours named as TypeScript does."""
    cli.write("src/step.ts", "export enum Step { One = 1 }\nexport type Count = number;")
    cli.write("src/add/index.ts", f"export function addOne{BODY.replace('(n)', '(n: number)')}")
    cli.write("src/index.ts", 'export { Step } from "./step.js";\nexport * from "./add";')


@pytest.mark.parametrize("package", ["tsx", "typescript"])
def test_typescript_is_loaded_with_what_the_project_has(cli, node_peers, package):
    write_typescript(cli)
    (cli.folder / "node_modules").mkdir()
    (cli.folder / "node_modules" / package).symlink_to(node_peers / "node_modules" / package)
    assert_judged(judge(cli, "src/index.ts"))


def test_typescript_is_loaded_by_a_node_that_can_and_another_says_what_to_install(cli, node):
    write_typescript(cli)
    probe = [node, "--print", "'stripTypeScriptTypes' in require('module')"]
    done = judge(cli, "src/index.ts")
    if json.loads(subprocess.check_output(probe)):
        assert_judged(done)
    else:
        assert done.status == 2 and "npm install --save-dev tsx" in done.stderr
        assert " at " not in done.stderr
    assert "src/gone.ts does not exist" in judge(cli, "src/gone.ts").stderr


def test_a_driver_may_declare_that_it_cannot_hold_a_lone_surrogate(cli):
    driver = """
        import json, sys
        hello = {"driverProtocol": 1, "ops": ["toy.echo"], "loneSurrogates": False}
        for request in map(json.loads, sys.stdin):
            result = "x" if request["id"] else hello
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
    """
    cli.write("driver.py", driver)
    cases = {"sent": ({"\ud800": 1}, "x"), "answered": (1, "\udc00"), "pair": ("\U0001f600", "y")}
    records = [{"id": k, "op": "toy.echo", "args": [a], "value": v} for k, (a, v) in cases.items()]
    cli.write_lines("cases.jsonl", records)
    done = cli("run", "--cases", "cases.jsonl", "--", DRIVER[0], "driver.py")
    assert (done.ids("unsupported"), done.ids("fail")) == ({"sent", "answered"}, {"pair"})
