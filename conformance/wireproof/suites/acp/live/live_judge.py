"""The rules' results on a live peer, fit to be kept: with no secret, and alike from run to run."""

import sys
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from wireproof.core.jsonvalue import Json, dump_json
from wireproof.core.report import Target
from wireproof.core.results import Finding, Result, Status
from wireproof.suites.acp.judge import Judge
from wireproof.suites.acp.live.secret_values import Secrets
from wireproof.suites.acp.trace import Side
from wireproof_reference.acp import NAME
from wireproof_reference.acp.rpc import dig


def introduced(target: Target, info: Json) -> Target:
    """The target under the name that it gave in `agentInfo` or `clientInfo`."""
    name, version = (str(dig(info, key) or "")[:100] for key in ("name", "version"))
    return replace(target, name=name, version=version, reference=target.reference or name == NAME)


class LiveJudge(Judge):
    """`stderr_at` holds the peer's last words, under the places that they may explain."""

    def __init__(
        self,
        side: Side,
        secrets: Secrets,
        schema: Path | None = None,
        stderr_at: Mapping[str, str] | None = None,
        workspace: Path | None = None,
    ) -> None:
        super().__init__([side], schema)
        self._secrets, self._workspace = secrets, workspace
        self._stderr_at = {} if stderr_at is None else stderr_at

    def results(self) -> Iterator[Result]:
        for result in super().results():
            # How often a rule held or broke depends on how much was said before a cancel landed.
            is_counted = result.status is Status.PASS or result.findings
            findings = tuple(map(self._presented, result.findings))
            yield replace(result, note="" if is_counted else result.note, findings=findings)

    def _presented(self, finding: Finding) -> Finding:
        return replace(
            finding,
            message=self._shown(finding.message),
            trace=tuple(map(self._shown, finding.trace)),
            stderr=self._stderr_at.get(finding.place, ""),
        )

    def _shown(self, text: str) -> str:
        if self._workspace:
            text = text.replace(dump_json(str(self._workspace))[1:-1], "<temp>")
            text = text.replace(dump_json(sys.executable), '"<python>"')
        return self._secrets.text(text)
