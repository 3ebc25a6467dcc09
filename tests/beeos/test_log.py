import json

from wireproof_reference.beeos import make_agent_message_chunk, make_stream_complete_error

CHUNK = make_agent_message_chunk("Hi")
CALL = {"sessionUpdate": "tool_call", "toolCallId": "c", "title": "Read", "arguments": "{}"}
ENDED = {"sessionUpdate": "tool_call_update", "toolCallId": "c", "status": "completed"}


def message(**members):
    return {"jsonrpc": "2.0", **members}


def sent(update, session="s"):
    return message(method="session/update", params={"sessionId": session, "update": update})


def status(word):
    return sent({"sessionUpdate": "agent_status", "status": word})


PROMPT = message(id="1", method="session/prompt", params={"sessionId": "s", "prompt": "Hi"})


def faults(done):
    """From line to the status and the rule that it broke."""
    return {
        int(finding["place"].rpartition(":")[2]): f"{result['status']} {result['requirement'][6:]}"
        for result in done.results.values()
        for finding in result.get("findings", ())
    }


def judge_lines(cli, rows, *flags):
    done = cli("validate", *flags, cli.write_lines("log.jsonl", [record for record, _ in rows]))
    assert faults(done) == {line: fault for line, (_, fault) in enumerate(rows, 1) if fault}
    return done


def test_a_whole_turn_passes_strictly(cli):
    turn = [PROMPT, status("running"), *map(sent, [CHUNK, CALL, ENDED]), status("idle")]
    turn.append(message(id="1", result={"stopReason": "cancelled"}))
    done = judge_lines(cli, [(each, "") for each in turn], "--strict", "--kind", "beeos-updates")
    assert {"beeos.turn.order", "beeos.method.result"} <= done.requirements("pass")


def test_each_fault_in_an_update_is_found_at_its_line(cli):
    rows = [
        (CHUNK, ""),
        (CHUNK | {"content": [CHUNK["content"]]}, "fail update.message-chunk"),
        (sent(CALL | {"arguments": {}}), "fail update.tool-call"),
        (
            {"sessionUpdate": "stream_complete", "stopReason": "error"},
            "fail update.stream-complete",
        ),
        ({"session_update": "agent_status"}, "fail update.tag"),
        ([], "fail update.tag"),
        (CALL | {"kind": "paint"}, "warn shapes.assumed"),
        (make_stream_complete_error("boom"), "warn shapes.assumed"),
        ({"sessionUpdate": "sparkle"}, "warn update.unverified"),
    ]
    done = judge_lines(cli, rows)
    assert done.status == 1
    assert 'unverified: "sparkle"' in done.output


def test_each_fault_in_a_conversation_is_found_at_its_line(cli):
    rows = [
        (status("running"), ""),
        (PROMPT, ""),
        (sent(CALL, "another"), ""),
        (sent(ENDED), "warn turn.order"),
        (message(id="1", result={"stopReason": "end_turn"}), "warn turn.order"),
        (PROMPT, ""),
        (message(id="1", result={"stopReason": "canceled"}), "warn enums.cancelled"),
        (message(id=2, method="models/list"), ""),
        (message(id="2", result={}), ""),
        (message(id=2, result={}), "fail method.result"),
        (message(method="session/update", params={"update": CHUNK}), "fail method.params"),
        (message(method="skills/list"), "warn method.kind"),
        (message(id=3, method="device/info"), "warn method.unverified"),
        (message(id=3, method="models/list"), ""),
        (message(id=3, result={}), ""),
        (message(id=4, method="cron/list"), ""),
        ({"id": 5, "method": "skills/list"}, "fail envelope.form"),
    ]
    judge_lines(cli, rows)


def test_what_a_client_takes_is_the_wider_set(cli):
    rows = [(make_stream_complete_error("boom"), ""), (CHUNK, "")]
    assert judge_lines(cli, rows, "--strict", "--kind", "beeos-client-updates").status == 0


def test_a_damaged_line_is_a_finding_and_a_document_is_read_whole(cli):
    (cli.folder / "cut.jsonl").write_text(f"\ufeff{json.dumps(CHUNK)}\r\n\r\n{{", newline="")
    cli.write("array.json", json.dumps([CHUNK, CALL], indent=1))
    cli.write("one.json", json.dumps(CHUNK, indent=1))
    done = cli("validate", "cut.jsonl", "array.json", "one.json")
    assert faults(done) == {3: "fail envelope.form"}
    assert {"array.json/beeos.update.tool-call", "one.json/beeos.update.tag"} <= done.ids("pass")
