"""Adds the transport's own rules to the run on an agent at an HTTP URL."""

from wireproof.core.jsonvalue import Json
from wireproof.engine.job import JobContext
from wireproof.suites.acp.client.agent_process import AgentRun
from wireproof.suites.acp.http.probes import probe_server
from wireproof.suites.acp.http.rules import add_http_results, judge_server
from wireproof.transport.base import TransportError
from wireproof.transport.streamable_http import StreamableHttpTransport


def judge_http_server(run: JobContext, agent: AgentRun, initialize_params: Json) -> None:
    spec = agent.spec
    try:
        answers = probe_server(
            spec.url, dict(spec.headers), initialize_params, agent.timeouts.reply
        )
    except TransportError as error:
        run.problem(f"the rules of the transport were not judged: the server {error}")
        return
    seen = [
        transport.observations
        for transport in agent.remote_transports
        if isinstance(transport, StreamableHttpTransport)
    ]
    add_http_results(run, judge_server(answers, seen))
