"""A job: one turn that runs unattended, with a pointer by which it can be replayed."""

from wireproof_reference.kestrel.profiles import MAY_NAME_PROFILE
from wireproof_reference.kestrel.results import RUN_ERROR, RUN_RESULT
from wireproof_reference.kestrel.values import IN_THREAD, NAME
from wireproof_reference.shapes import OBJECT, TEXT, Chain, JsonObject, OneOf, Record, Rule, Shape


def _with_default_event_type(turn: JsonObject) -> JsonObject:
    return {"eventType": "job.run", **turn}


def _names_one_profile(payload: JsonObject) -> bool:
    owners = (payload, payload["input"])
    return sum(name in owner for owner in owners for name in MAY_NAME_PROFILE.fields) == 1


def job_command(turn: Record) -> Record:
    """The payload of job.run, given the turn of an execution contract."""
    job_input = MAY_NAME_PROFILE.plus(
        {
            "version": OneOf("job_input_v1"),
            "turn": Chain(turn.plus({"eventType?": NAME}), _with_default_event_type),
            "storeDriver?": OneOf("auto", "postgres", "sqlite"),
            "approvalPolicyPackId?": OneOf("dev", "ci_bot", "production"),
        }
    )
    cause = "must have exactly one of profile, profileId, input.profile and input.profileId"
    return MAY_NAME_PROFILE.plus({"input": job_input}, Rule("", cause, _names_one_profile))


_IN_RUN = IN_THREAD.plus({"runId": NAME})
REPLAY = _IN_RUN.plus(
    {
        "version": OneOf("job_replay_pointer_v1"),
        "replayQuery": _IN_RUN,
        "commands": Record({"replay doctor bundle": NAME}),
    }
)
JOB_RESULT = _IN_RUN.plus(
    {
        "version": OneOf("job_run_result_v1"),
        "status": NAME,
        "replay": REPLAY,
        "result": RUN_RESULT,
        "error?": RUN_ERROR,
    }
)

EVENTS: dict[str, Shape] = {
    "job.started": IN_THREAD.plus({"profileId": NAME}),
    "job.progress": IN_THREAD.plus(
        {
            "stage": OneOf("accepted", "runtime_progress", "finalizing"),
            "message": TEXT,
            "runId?": NAME,
            "update?": OBJECT,
        }
    ),
    "job.completed": Record({"output": JOB_RESULT, "replay": REPLAY}),
    "job.failed": Record({"output": JOB_RESULT, "error": RUN_ERROR, "replay?": REPLAY}),
}
