"""What tests of every part share: the real command line, and throwaway repositories."""

import json
import os
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
WIREPROOF = [sys.executable, "-m", "wireproof"]


def unavailable(reason):
    """Skip for want of a tool, except in CI, where every test must run."""
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


@dataclass
class Finished:
    status: int
    stdout: str
    stderr: str
    report: dict | None

    @property
    def output(self):
        return self.stdout + self.stderr

    @property
    def results(self):
        return {result["id"]: result for result in self.report["results"]}

    def ids(self, *statuses):
        return {name for name, result in self.results.items() if result["status"] in statuses}

    def requirements(self, *statuses):
        return {self.results[name]["requirement"] for name in self.ids(*statuses)}


class Cli:
    def __init__(self, folder):
        self.folder = folder

    def __call__(self, *words, cwd=None, env=None, stdin=""):
        """Run wireproof. No input may ever end in a traceback, so every call checks for one."""
        words, cwd = [str(word) for word in words], cwd or self.folder
        out = words[words.index("--out") + 1] if "--out" in words else "wireproof-out"
        report = Path(cwd, out, "report.json")
        before = report.stat().st_mtime_ns if report.is_file() else None
        done = subprocess.run(
            [*WIREPROOF, *words],
            cwd=cwd,
            env={**os.environ, **(env or {})},
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            timeout=300,
        )
        assert "\nTraceback (most recent call last)" not in "\n" + done.stderr, done.stderr
        fresh = report.is_file() and report.stat().st_mtime_ns != before
        document = json.loads(report.read_bytes()) if fresh else None
        return Finished(done.returncode, done.stdout, done.stderr, document)

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text), encoding="utf-8")
        return path

    def write_lines(self, name, records):
        return self.write(name, "".join(json.dumps(record) + "\n" for record in records))


class Repository:
    def __init__(self, folder):
        self.folder = folder
        self.git("init", "-q", "-b", "main")
        self.git("config", "user.name", "Test")
        self.git("config", "user.email", "test@example.invalid")
        self.git("config", "commit.gpgsign", "false")

    def git(self, *words):
        done = subprocess.run(["git", *words], cwd=self.folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout.strip()

    def commit(self, message="Change"):
        """Commit everything, and give the SHA."""
        self.git("add", "--all")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")
