"""Judges what the probes and the transports saw. Nothing here does I/O."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

from wireproof.core.jsonvalue import member
from wireproof.core.results import Finding, Result, Status
from wireproof.engine.job import JobContext
from wireproof.engine.tally import Tally
from wireproof.suites.acp.http import SUITE, HttpRule, probes
from wireproof.transport.server import ClientDuty
from wireproof.transport.streamable_http import CONNECTION_HEADER, HttpObservations

# For each probe, its rule and the statuses that keep it. Where there are two, the SDKs differ.
_STATUSES = {
    probes.INITIALIZE: (HttpRule.INITIALIZE_NAMES_THE_CONNECTION, (200,)),
    probes.PLAIN_TEXT: (HttpRule.OTHER_CONTENT_TYPES_ARE_REFUSED, (415,)),
    probes.NO_ACCEPT: (HttpRule.STREAMS_NEED_THE_ACCEPT_HEADER, (406,)),
    probes.NO_CONNECTION: (HttpRule.CONNECTION_ID_IS_CHECKED, (400,)),
    probes.UNKNOWN_CONNECTION: (HttpRule.CONNECTION_ID_IS_CHECKED, (404,)),
    probes.NO_SESSION: (HttpRule.SESSION_ID_IS_CHECKED, (400,)),
    probes.UNKNOWN_SESSION: (HttpRule.UNKNOWN_SESSION_STREAM_IS_ANSWERED, (404, 200)),
    probes.BATCH: (HttpRule.BATCHES_ARE_REFUSED, (501, 400)),
    probes.BARE_DELETE: (HttpRule.DELETE_ENDS_THE_CONNECTION, (400,)),
    probes.DELETE: (HttpRule.DELETE_ENDS_THE_CONNECTION, (202,)),
    probes.AFTER_DELETE: (HttpRule.DELETE_ENDS_THE_CONNECTION, (404,)),
}
_DUTIES = {
    ClientDuty.POSTS_JSON: (HttpRule.POSTS_ARE_JSON, "a POST is not application/json"),
    ClientDuty.ACCEPTS_EVENT_STREAM: (
        HttpRule.STREAMS_ARE_ASKED_FOR,
        "a GET does not accept text/event-stream",
    ),
    ClientDuty.NAMES_THE_CONNECTION: (
        HttpRule.CONNECTION_ID_IS_SENT,
        "a request has no connection id",
    ),
    ClientDuty.NAMES_THE_SESSION: (
        HttpRule.SESSION_ID_IS_SENT,
        "a POST about a session does not name it in a header",
    ),
    ClientDuty.RETURNS_COOKIES: (
        HttpRule.COOKIES_ARE_RETURNED,
        "the cookie that came with initialize was not returned",
    ),
    ClientDuty.INITIALIZES_FIRST: (
        HttpRule.INITIALIZE_IS_THE_FIRST_FRAME,
        "the first frame is not initialize",
    ),
}
# Scenarios name sessions that do not exist, and a server may refuse those by a status.
_UNKNOWN_SESSION_STATUS = 404
_ABSENT_FEATURES = {
    HttpRule.CONNECTION_IDS_AGREE: "the response to initialize has no connectionId",
    HttpRule.WEBSOCKET_IS_AS_PROPOSED: "the endpoint serves no WebSocket",
}


class _HttpTally:
    def __init__(self) -> None:
        self._tally = Tally(SUITE.id, SUITE.requirements)

    def expect(self, rule: HttpRule, kept: bool, fault: str) -> None:
        if kept:
            self._tally.held(rule.requirement)
        else:
            self._tally.broke(rule.requirement, Finding(fault), fault)

    def results(self, side: str, why_untested: str) -> Iterator[Result]:
        for rule in HttpRule:
            if rule.side == side:
                result = self._tally.result(rule.check_id, rule.requirement)
                # How often a rule held depends on timing, so the count is left out.
                yield replace(result, note=why_untested if result.status is Status.UNTESTED else "")


def _judge_probes(tally: _HttpTally, answers: probes.ProbeAnswers) -> None:
    for asked, status in answers.statuses.items():
        rule, wanted = _STATUSES[asked]
        got = f"HTTP {status}" if status else "no answer"
        tally.expect(rule, status in wanted, f"{asked} got {got}, not {wanted[0]}")
    rule, body = HttpRule.INITIALIZE_NAMES_THE_CONNECTION, answers.initialize_body
    tally.expect(rule, answers.connection_id is not None, f"{CONNECTION_HEADER} is missing")
    tally.expect(rule, member(body, "id") == 1, "the body is not the response to initialize")
    in_body = member(body, "connectionId") or member(body, "result", "connectionId")
    if in_body is not None:
        agree = in_body == answers.connection_id
        tally.expect(HttpRule.CONNECTION_IDS_AGREE, agree, "the body names another connection")
    for kept, fault in [
        (answers.upgrade_names_the_connection, f"the 101 has no {CONNECTION_HEADER}"),
        (answers.binary_frame_is_ignored, "a binary frame was not ignored"),
    ]:
        if kept is not None:
            tally.expect(HttpRule.WEBSOCKET_IS_AS_PROPOSED, kept, fault)


def judge_server(answers: probes.ProbeAnswers, seen: Iterable[HttpObservations]) -> list[Result]:
    """`seen` is what the scenarios' connections observed."""
    tally = _HttpTally()
    _judge_probes(tally, answers)
    for observations in seen:
        for what, status in observations.post_statuses:
            if status != _UNKNOWN_SESSION_STATUS:
                fault = f"the POST of {what} got HTTP {status}, not 202"
                tally.expect(HttpRule.POSTS_ARE_ACCEPTED, status == 202, fault)
        for what, is_right in observations.placements:
            fault = f"{what} came on the wrong stream"
            tally.expect(HttpRule.MESSAGES_TAKE_THEIR_STREAM, is_right, fault)
    absent = {rule.check_id: reason for rule, reason in _ABSENT_FEATURES.items()}
    return [
        replace(result, status=Status.UNSUPPORTED, note=absent[result.id])
        if result.status is Status.UNTESTED and result.id in absent
        else result
        for result in tally.results("server", "it needs a connection that got past initialize")
    ]


def judge_client_duties(duties: Counter[tuple[ClientDuty, bool]]) -> list[Result]:
    tally = _HttpTally()
    for duty, met in duties:
        rule, fault = _DUTIES[duty]
        tally.expect(rule, met, fault)
    return list(tally.results("client", "the client did not use the transport that it is about"))


def add_http_results(run: JobContext, results: list[Result]) -> None:
    run.use(SUITE)
    run.pass_over(rule.check_id for rule in HttpRule)
    sides = {result.requirement.rpartition(".")[0] for result in results}
    for rule in SUITE.requirements.values():
        if rule.id.rpartition(".")[0] not in sides:
            run.cite([replace(rule, unchecked="This side was not judged.", out_of_scope=True)])
    for result in results:
        if run.selects(result.id, result.requirement, SUITE.id):
            run.add(result)
