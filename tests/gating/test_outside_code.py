"""Code from outside the commit is led to the commit's copy, or named.

Each route is a function that sets up one way in which a target can reach the working tree.
"""

import os
import shlex
import shutil
import subprocess
import sys

import pytest

from tests.gating.checkouts import BROKEN, DRIVER, PORT, PYTHON, SERVE, SOUND, toml
from tests.harness import unavailable

FINDER = """
import importlib.util, sys
class Finder:
    def find_spec(name, path=None, target=None):
        if name == "port":
            return importlib.util.spec_from_file_location(name, {file!r})
sys.meta_path.append(Finder)
"""


def use_venv(checkout, folder=None):
    python, site = checkout.make_venv(folder)
    checkout.configure(module="port", interpreter=python)
    return site


def editable_install(checkout, monkeypatch):
    checkout.write(use_venv(checkout) / "port.pth", str(checkout.folder / "src"))


def editable_install_with_a_finder(checkout, monkeypatch):
    site = use_venv(checkout)
    checkout.write(site / "finder.py", FINDER.format(file=str(checkout.folder / PORT)))
    checkout.write(site / "port.pth", "import finder")


def editable_install_with_a_tree_of_links(checkout, monkeypatch):
    links = checkout.folder / "build/links"
    (links / "port").mkdir(parents=True)
    (links / "port/__init__.py").symlink_to(checkout.folder / PORT)
    checkout.write(use_venv(checkout) / "port.pth", str(links))


def venv_inside_the_checkout(checkout, monkeypatch):
    site = use_venv(checkout, checkout.folder / ".venv")
    checkout.write(site / "port.pth", str(checkout.folder / "src"))
    checkout.write(site / "sitecustomize.py", "import builtins; builtins.CUSTOMISED = True")
    checkout.write("adapter.py", "assert CUSTOMISED\nfrom port import *")
    checkout.configure(module="adapter.py", interpreter=".venv/bin/python")


def link_in_site_packages(checkout, monkeypatch):
    (use_venv(checkout) / "port").symlink_to(checkout.folder / "src/port")


def python_path_through_a_link(checkout, monkeypatch):
    (checkout.outside / "link").symlink_to(checkout.folder)
    checkout.configure(command=[PYTHON, "driver.py"], env={"PYTHONPATH": "no-such-folder"})
    checkout.write(
        "driver.py", f"import os, sys; sys.path.append(os.environ['PORT_HOME'])\n{DRIVER}"
    )
    monkeypatch.setenv("PORT_HOME", str(checkout.outside / "link/src"))


def path_written_into_a_launcher(checkout, monkeypatch):
    source = f"#!{PYTHON}\nimport sys; sys.path.insert(0, {str(checkout.folder / 'src')!r})"
    checkout.configure(command=[checkout.script(checkout.outside / "run", f"{source}\n{DRIVER}")])


def launcher_in_the_tree(checkout):
    source = "import os, sys; sys.path.insert(0, os.path.realpath(__file__) + '/../../src')"
    source += "; sys.path[0] = os.path.normpath(sys.path[0])"
    checkout.configure(command=["port-driver"])
    return checkout.script("bin/port-driver", f"#!{PYTHON} -I\n{source}\n{DRIVER}")


def bin_on_the_path(checkout, monkeypatch):
    monkeypatch.setenv("PATH", str(launcher_in_the_tree(checkout).parent), prepend=os.pathsep)


def link_on_the_path(checkout, monkeypatch):
    (checkout.outside / "port-driver").symlink_to(launcher_in_the_tree(checkout))
    monkeypatch.setenv("PATH", str(checkout.outside), prepend=os.pathsep)


def variable_that_a_build_reads(checkout, monkeypatch):
    monkeypatch.setenv("GITHUB_WORKSPACE", str(checkout.folder))
    checkout.configure(module="built.py", build=f'cp "$GITHUB_WORKSPACE/{PORT}" built.py')


@pytest.mark.parametrize(
    "route",
    [
        editable_install,
        editable_install_with_a_finder,
        editable_install_with_a_tree_of_links,
        venv_inside_the_checkout,
        link_in_site_packages,
        python_path_through_a_link,
        path_written_into_a_launcher,
        bin_on_the_path,
        link_on_the_path,
        variable_that_a_build_reads,
    ],
)
def test_a_known_route_leads_to_the_commit(checkout, monkeypatch, route):
    route(checkout, monkeypatch)
    sound = checkout.commit()
    checkout.write(PORT, BROKEN)
    broken = checkout.commit()
    done = checkout.gate(sha=sound)
    assert done.status == 0, done.output
    checkout.write(PORT, SOUND)
    assert checkout.gate(sha=broken).ids("fail") == {"toy/3"}


def test_a_base_is_its_own_code_under_an_editable_install(checkout, monkeypatch):
    editable_install(checkout, monkeypatch)
    checkout.write(PORT, BROKEN)
    checkout.commit()
    checkout.write(PORT, SOUND)
    checkout.commit()
    assert "fixed: toy/3" in checkout.gate("--base", "HEAD~1").stdout


def test_a_linked_worktree_does_not_judge_the_main_one(checkout, monkeypatch):
    editable_install(checkout, monkeypatch)
    checkout.write(PORT, BROKEN)
    checkout.commit()
    checkout.git("worktree", "add", "-q", "--detach", checkout.outside / "linked")
    checkout.write(PORT, SOUND)
    assert checkout.gate(cwd=checkout.outside / "linked").ids("fail") == {"toy/3"}


def test_a_module_that_was_never_added_is_not_found(checkout, monkeypatch):
    checkout.configure(module="never_added")
    checkout.commit()
    monkeypatch.setenv("PYTHONPATH", str(checkout.write("lib/never_added.py", SOUND).parent))
    done = checkout.gate()
    assert done.status == 2
    assert "never_added" in done.stderr and "were led to the copy: PYTHONPATH" in done.stderr


def wrapper(checkout, line):
    script = checkout.script(checkout.outside / "wrapper", f"#!/bin/sh\n{line}\n")
    checkout.configure(command=[script])


def quoted(checkout, name):
    return shlex.quote(str(checkout.folder / name))


def isolated_python(checkout):
    python, site = checkout.make_venv()
    checkout.write(site / "port.pth", str(checkout.folder / "src"))
    checkout.write("driver.py", DRIVER)
    checkout.configure(command=[python, "-IB", "driver.py"])


def wrapper_that_clears_the_environment(checkout):
    checkout.write("driver.py", DRIVER)
    wrapper(checkout, f"exec env -i PYTHONPATH={quoted(checkout, 'src')} {PYTHON} -B driver.py")


def process_that_ends_at_once(checkout):
    checkout.write("serve.py", SERVE)
    wrapper(checkout, f'exec {PYTHON} -c "$(cat {quoted(checkout, PORT)} serve.py)"')


def build_that_copies_from_the_tree(checkout):
    checkout.write("build.sh", f"cp {quoted(checkout, PORT)} built.py")
    checkout.configure(module="built.py", build="sh build.sh")


def committed_link_to_the_tree(checkout):
    (checkout.folder / "linked.py").symlink_to(checkout.folder / PORT)
    checkout.write("driver.py", f"exec(open('linked.py').read())\n{SERVE}")
    checkout.configure(command=[PYTHON, "driver.py"])


def hard_link(checkout):
    (use_venv(checkout) / "linked.py").hardlink_to(checkout.folder / PORT)
    checkout.configure(module="linked", interpreter=checkout.outside / "env/bin/python")


def commit_broken_and_mend(checkout):
    checkout.write(PORT, BROKEN)
    checkout.commit()
    checkout.write(PORT, SOUND)


@pytest.fixture
def tracing():
    if sys.platform != "linux":
        unavailable("only Linux can trace the files that a process opens")


@pytest.mark.parametrize(
    "route",
    [
        isolated_python,
        wrapper_that_clears_the_environment,
        process_that_ends_at_once,
        build_that_copies_from_the_tree,
        committed_link_to_the_tree,
        hard_link,
    ],
)
def test_any_other_route_is_seen_and_named(checkout, tracing, route):
    route(checkout)
    commit_broken_and_mend(checkout)
    done = checkout.gate()
    assert (done.status, done.report["results"]) == (2, [])
    assert PORT in done.stderr and "differs from the commit's" in done.stderr


def test_a_file_that_equals_the_commits_is_no_obstacle_unless_another_is_gone(checkout, tracing):
    isolated_python(checkout)
    checkout.write("src/port/plugin.py", "")
    checkout.commit()
    checkout.write("pyproject.toml", "# An edit that the target never reads.")
    assert checkout.gate().status == 0
    (checkout.folder / "src/port/plugin.py").unlink()
    assert "lacks the commit's src/port/plugin.py" in checkout.gate().stderr


def test_stale_bytecode_in_the_tree_is_named(checkout, tracing):
    isolated_python(checkout)
    compiling = ["-m", "compileall", "-q", "--invalidation-mode", "unchecked-hash", "src"]
    subprocess.run([PYTHON, *compiling], cwd=checkout.folder, check=True)
    checkout.write(PORT, BROKEN)
    checkout.commit()
    done = checkout.gate()
    assert done.status == 2 and ".pyc is not in the commit" in done.stderr


@pytest.mark.parametrize("version", ["uncommitted", "older"])
def test_a_plain_copy_elsewhere_is_named(checkout, monkeypatch, version):
    checkout.configure(module="port")
    monkeypatch.setenv("PYTHONPATH", str(checkout.outside / "deployed"))
    if version == "older":
        checkout.commit()
    shutil.copytree(checkout.folder / "src", checkout.outside / "deployed")
    checkout.write(PORT, BROKEN)
    checkout.commit()
    if version == "uncommitted":
        checkout.write(PORT, SOUND)
    assert "deployed/port/__init__.py is a copy of another version" in checkout.gate().stderr
    checkout.write(PORT, SOUND)
    checkout.commit()
    assert checkout.gate().status == 0


@pytest.mark.parametrize(
    "files",
    [
        {"Cargo.toml": '[package]\nname = "doubler"'},
        {"cmd/doubler/main.go": ""},
        {"main.go": "", "go.mod": "module example.invalid/team/doubler/v2\n"},
    ],
)
def test_a_program_of_the_project_that_was_installed_earlier_is_named(checkout, tracing, files):
    program = shutil.copy(shutil.which("sh"), checkout.outside / "doubler")
    checkout.write("driver.py", f"import os; os.system('{program} -c :')\n{SOUND}{SERVE}")
    checkout.configure(command=[PYTHON, "driver.py"])
    for name, text in files.items():
        checkout.write(name, text)
    checkout.commit()
    assert "belongs to an installed copy of doubler" in checkout.gate().stderr


def test_other_code_on_a_search_path_is_noted(checkout):
    checkout.write(checkout.outside / "generated.py", SOUND)
    checkout.write(PORT, "from generated import double")
    checkout.configure(module=PORT, env={"PYTHONPATH": checkout.outside})
    checkout.commit()
    assert "outside the commit was loaded through PYTHONPATH" in checkout.gate().stdout


def test_another_clone_is_named(checkout):
    site = use_venv(checkout)
    checkout.commit()
    checkout.git("clone", "-q", ".", checkout.outside / "clone")
    checkout.write(site / "port.pth", str(checkout.outside / "clone/src"))
    checkout.write(PORT, BROKEN)
    checkout.commit()
    done = checkout.gate()
    assert done.status == 2 and f"clone/{PORT} differs" in done.stderr


def test_what_another_program_reads_is_not_held_against_the_commit(checkout):
    checkout.commit()
    checkout.write(PORT, BROKEN)
    reading = f"while :; do cat {PORT}; sleep 0.02; done"
    editor = subprocess.Popen(["sh", "-c", reading], cwd=checkout.folder, stdout=subprocess.DEVNULL)
    try:
        assert checkout.gate().status == 0
    finally:
        editor.kill()
        editor.wait()


@pytest.mark.parametrize("how", ["from the tree", "from a wheel", "by hand"])
def test_an_installed_copy_counts_only_while_it_equals_the_commit(checkout, how):
    site = use_venv(checkout, checkout.folder / ".venv")
    if how == "from the tree":
        checkout.install_a_copy(site, checkout.folder.as_uri(), name="named-otherwise")
    elif how == "from a wheel":
        checkout.install_a_copy(site)
    else:
        shutil.copytree(checkout.folder / "src/port", site / "port")
    checkout.commit()
    done = checkout.gate()
    assert done.status == 0
    assert done.report["notes"] == [
        "Third-party files in the checkout were used as they are: .venv"
    ]
    commit_broken_and_mend(checkout)
    done = checkout.gate()
    assert done.status == 2 and "belongs to an installed copy of" in done.stderr


def test_a_copy_that_the_build_installs_is_the_commits(checkout):
    python, site = checkout.make_venv()
    checkout.install_a_copy(site)
    generate = f"(cat {PORT}; echo '# Generated') > {site}/port/__init__.py"
    checkout.configure(module="port", interpreter=python, build=generate)
    checkout.commit()
    assert checkout.gate().status == 0


@pytest.mark.parametrize("flags", [(), ("--no-tracing",)], ids=["traced", "not traced"])
@pytest.mark.parametrize("route", ["npm link", "npm install -g"])
def test_a_node_package_from_the_tree_is_named(checkout, monkeypatch, node, route, flags):
    checkout.write("js/package.json", '{"name": "@us/port"}')
    checkout.write("js/index.js", "exports.double = (n) => n + 2")
    checkout.write("adapter.cjs", "module.exports = require('@us/port')")
    checkout.configure(module="./adapter.cjs")
    checkout.commit()
    checkout.write("js/index.js", "exports.double = (n) => 2 * n")
    installed = checkout.outside / "node_modules/@us/port"
    installed.parent.mkdir(parents=True)
    if route == "npm link":
        installed.symlink_to(checkout.folder / "js")
    else:
        shutil.copytree(checkout.folder / "js", installed)
    monkeypatch.setenv("NODE_PATH", str(checkout.outside / "node_modules"))
    done = checkout.gate(*flags)
    assert done.status == 2 and "index.js" in done.stderr


def test_without_tracing_python_and_commands_are_still_seen_and_the_report_says_so(checkout):
    checkout.commit()
    assert "were not traced" in checkout.gate("--no-tracing").report["notes"][0]
    committed_link_to_the_tree(checkout)
    commit_broken_and_mend(checkout)
    assert f"{PORT} differs" in checkout.gate("--no-tracing").stderr
    checkout.write("build/driver.py", f"{SOUND}{SERVE}import time; time.sleep(9)")
    wrapper(checkout, f"exec {PYTHON} -I {quoted(checkout, 'build/driver.py')}")
    checkout.commit()
    assert "build/driver.py is not in the commit" in checkout.gate("--no-tracing").stderr


def test_an_absolute_path_to_ignored_output_is_refused(checkout):
    checkout.configure(module=checkout.write("build/port.py", SOUND))
    checkout.commit()
    done = checkout.gate()
    assert done.status == 2 and "build/port.py is in the working tree" in done.stderr


@pytest.mark.parametrize("route", ["absolute path", "link", "outside"])
def test_gaps_that_are_not_committed_are_named(checkout, route):
    checkout.write(PORT, BROKEN)
    checkout("run")
    checkout("gaps", "--reason", "Later")
    gaps = (checkout.outside if route == "outside" else checkout.folder / "build") / "gaps.json"
    gaps.parent.mkdir(exist_ok=True)
    (checkout.folder / "wireproof-gaps.json").rename(gaps)
    if route == "link":
        (checkout.folder / "wireproof-gaps.json").symlink_to(gaps)
    else:
        checkout.configure(module=PORT, run={"gaps": gaps})
    checkout.commit()
    done = checkout.gate()
    if route == "outside":
        assert done.report["notes"] == ["These were read from outside the commit: gaps.json"]
    else:
        assert done.status == 2 and "build/gaps.json is " in done.stderr


def test_a_folder_of_tools_can_be_allowed(checkout, monkeypatch):
    tool = checkout.script("build/tools/compile", '#!/bin/sh\ncp "$@"')
    monkeypatch.setenv("PATH", str(tool.parent), prepend=os.pathsep)
    checkout.configure(module="built.py", build=f"compile {PORT} built.py")
    checkout.commit()
    assert checkout.gate().status == 2
    done = checkout.gate("--tool-folder", "build/tools")
    assert done.status == 0 and "used as they are: build/tools" in done.stdout


def test_a_target_that_uses_nothing_of_the_commit_is_said_to(checkout):
    installed = checkout.script(checkout.outside / "driver", f"#!{PYTHON}\n{SOUND}{SERVE}")
    checkout.configure(command=[installed])
    checkout.commit()
    assert "loaded no file of the commit" in checkout.gate().report["notes"][0]


MANIFEST = '{"format": 1, "entries": [{"method": "a/b", "serviceMethod": "a/b"}]}'
LOCAL = "://127.0.0.1:${PORT}"
TABLES = {
    "agent": {"command": "wrapper"},
    "parity": {"start": "wrapper", "acp": f"ws{LOCAL}", "service": f"http{LOCAL}"},
}


@pytest.mark.parametrize("table", TABLES)
def test_agents_and_servers_are_watched_too(checkout, tracing, monkeypatch, table):
    checkout.script(checkout.outside / "wrapper", f"#!/bin/sh\n. {quoted(checkout, 'build/run')}")
    monkeypatch.setenv("PATH", str(checkout.outside), prepend=os.pathsep)
    checkout.write("build/run", "exit 1")
    checkout.write("parity/manifest.json", MANIFEST)
    checkout.write("wireproof.toml", f"{table} = {toml(TABLES[table])}")
    checkout.commit()
    assert "build/run is not in the commit" in checkout.gate().stderr


def test_an_agent_under_the_scripted_model_gets_the_checkouts_venv(checkout):
    checkout.script(".venv/bin/agent", "#!/bin/sh\necho started from the venv >&2")
    checkout.write(".venv/pyvenv.cfg", "")
    checkout.write(
        "wireproof.toml", "agent = {command = ['.venv/bin/agent'], scripted_model = true}"
    )
    checkout.commit()
    assert "started from the venv" in checkout.gate().output


def test_a_server_that_runs_from_the_working_tree_is_refused(checkout):
    listening = "import socket, sys; s = socket.create_server(('127.0.0.1', 0))"
    listening += "; print(s.getsockname()[1], flush=True)\nwhile True: s.accept()[0].close()"
    command = [PYTHON, "-c", listening]
    with subprocess.Popen(command, cwd=checkout.folder, stdout=subprocess.PIPE) as server:
        try:
            url = f"ws://127.0.0.1:{int(server.stdout.readline())}"
            checkout.write("wireproof.toml", f"[agent]\nurl = '{url}'")
            checkout.commit()
            assert "did not start the server of [agent]" in checkout.gate().report["notes"][0]
            checkout.write(PORT, BROKEN)
            assert "runs from the working tree" in checkout.gate().stderr
        finally:
            server.kill()
