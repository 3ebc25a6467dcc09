"""The job that judges a client, by serving it the reference agent."""

from wireproof.core.output import write_output
from wireproof.core.report import Target
from wireproof.engine.run import Run
from wireproof.suites.acp.live.live_judge import LiveJudge, introduced
from wireproof.suites.acp.live.secret_values import Secrets
from wireproof.suites.acp.live.serving import serve_reference
from wireproof.suites.acp.live.tap import Tap, trace_file
from wireproof.suites.acp.trace import Entry, Event, Side
from wireproof_reference.acp import Script
from wireproof_reference.acp.rpc import dig

_CLIENT = Target("command", "the client of wireproof reference-agent")


def judge_client(run: Run, script: Script) -> None:
    def note_name(entry: Entry) -> None:
        if isinstance(entry, Event) and (info := dig(entry.message, "params", "clientInfo")):
            run.targets[-1] = introduced(_CLIENT, info)

    run.targets.append(_CLIENT)
    path = write_output(run.settings.out, "client-trace.jsonl", "")
    judge = LiveJudge(Side.CLIENT, secrets := Secrets())
    trace = judge.trace(str(path))
    with trace_file(path, secrets) as write:
        serve_reference(script, tap := Tap(write, trace.feed, note_name))
    trace.finish()
    run.problems += filter(None, [tap.trouble])
    judge.add_to(run)
