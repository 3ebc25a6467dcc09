"""The job that judges a client, by serving it the reference agent."""

from wireproof.core.jsonvalue import member
from wireproof.core.output import write_output
from wireproof.core.report import Target
from wireproof.engine.job import JobContext
from wireproof.jsonrpc.recording import StreamRecorder, trace_writer
from wireproof.jsonrpc.trace import Entry, Event, Side
from wireproof.suites.acp.live_judge import LiveJudge, introduced
from wireproof.suites.acp.reference_server import serve_reference
from wireproof_reference.acp import Script

_CLIENT = Target("command", "the client of wireproof reference-agent")


def judge_client(run: JobContext, script: Script) -> None:
    def note_name(entry: Entry) -> None:
        if isinstance(entry, Event) and (info := member(entry.message, "params", "clientInfo")):
            run.update_target(introduced(_CLIENT, info))

    run.add_target(_CLIENT)
    path = write_output(run.settings.out, "client-trace.jsonl", "")
    judge = LiveJudge(Side.CLIENT)
    trace = judge.trace(str(path))
    with trace_writer(path) as write:
        recorder = StreamRecorder(write, trace.feed, note_name)
        serve_reference(script, recorder)
    trace.finish()
    if recorder.problem:
        run.problem(recorder.problem)
    judge.add_to(run)
