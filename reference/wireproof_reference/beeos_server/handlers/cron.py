"""Scheduled jobs and their runs. No clock fires them: a job runs when `cron/run` says so."""

from wireproof_reference.beeos_runtime.forms import FLAG, matching, whole
from wireproof_reference.beeos_server.commands import ID, WORDS, Conflict, Handler, Record
from wireproof_reference.beeos_server.state import State, found, make_room, new_id, now

_FIELD = r"(\*|[0-9]+(-[0-9]+)?)(/[0-9]+)?"
_SCHEDULE = matching("five cron fields", " ".join([f"{_FIELD}(,{_FIELD})*"] * 5))
_ZONE = matching("a time zone name", "UTC|[A-Z][A-Za-z_]+(/[A-Z][A-Za-z_-]+){1,2}")
_LIMIT = whole("a whole number from 1 to 200", lambda number: 1 <= number <= 200)


def _jobs(state: State, params: Record) -> list[Record]:
    if "agentId" in params:
        found(state.agents, params["agentId"], "agent")
    return [job for job in state.jobs.values() if params.get("agentId") in (None, job["agentId"])]


def list_jobs(state: State, params: Record) -> Record:
    jobs = _jobs(state, params)
    return {"jobs": [job for job in jobs if job["enabled"] or params["includeDisabled"]]}


def status(state: State, params: Record) -> Record:
    jobs = {job["jobId"]: job["enabled"] for job in _jobs(state, params)}
    runs = sum(run["jobId"] in jobs for run in state.runs)
    return {"jobCount": len(jobs), "enabledCount": sum(jobs.values()), "runCount": runs}


def add(state: State, params: Record) -> Record:
    found(state.agents, params["agentId"], "agent")
    make_room(state.jobs, "jobs")
    job = {"jobId": new_id(), **params, "createdAt": now()}
    state.jobs[job["jobId"]] = job
    return {"job": job}


def update(state: State, params: Record) -> Record:
    (job := found(state.jobs, params["jobId"], "job")).update(params)
    return {"job": job}


def remove(state: State, params: Record) -> Record:
    found(state.jobs, name := params["jobId"], "job")
    del state.jobs[name]
    state.runs = [run for run in state.runs if run["jobId"] != name]
    return {"jobId": name, "removed": True}


def run_now(state: State, params: Record) -> Record:
    job = found(state.jobs, params["jobId"], "job")
    if not job["enabled"] and not params["force"]:
        raise Conflict("the job is disabled; pass force to run it all the same")
    make_room(state.runs, "runs")
    run = {"runId": new_id(), "jobId": job["jobId"], "output": job["prompt"], "startedAt": now()}
    state.runs.append(run)
    return {"run": run}


def list_runs(state: State, params: Record) -> Record:
    found(state.jobs, params["jobId"], "job")
    newest_first = [run for run in reversed(state.runs) if run["jobId"] == params["jobId"]]
    return {"runs": newest_first[: int(params["limit"])]}


_OPTIONS = {"timezone?": _ZONE, "enabled?": FLAG}
HANDLERS = {
    "cron/list": Handler(
        list_jobs, {"agentId?": ID, "includeDisabled?": FLAG}, {"includeDisabled": False}
    ),
    "cron/status": Handler(status, {"agentId?": ID}),
    "cron/add": Handler(
        add,
        {"agentId": ID, "schedule": _SCHEDULE, "prompt": WORDS, **_OPTIONS},
        {"timezone": "UTC", "enabled": True},
    ),
    "cron/update": Handler(
        update, {"jobId": ID, "schedule?": _SCHEDULE, "prompt?": WORDS, **_OPTIONS}
    ),
    "cron/remove": Handler(remove, {"jobId": ID}),
    "cron/run": Handler(run_now, {"jobId": ID, "force?": FLAG}, {"force": False}),
    "cron/runs": Handler(list_runs, {"jobId": ID, "limit?": _LIMIT}, {"limit": 20}),
}
