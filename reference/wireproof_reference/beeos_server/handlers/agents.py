"""Agents, their templates, and the models that they run on."""

from wireproof_reference.beeos_runtime.forms import TEXT, form
from wireproof_reference.beeos_server.commands import ID, SLUG, WORDS, Conflict, Handler, Record
from wireproof_reference.beeos_server.handlers import cron, skills
from wireproof_reference.beeos_server.state import (
    DEFAULT_MODEL,
    MODELS,
    TEMPLATES,
    State,
    found,
    make_room,
    new_id,
    now,
)

_ANY_TEXT = form("text", lambda value: isinstance(value, str))


def _check(state: State, agent: Record) -> None:
    found(MODELS, agent["model"], "model")
    others = (each for each in state.agents.values() if each["agentId"] != agent["agentId"])
    if any(each["name"] == agent["name"] for each in others):
        raise Conflict(f"an agent is named {agent['name']} already")


def create(state: State, params: Record) -> Record:
    agent = {"agentId": new_id(), "template": None, **params, "createdAt": now()}
    _check(state, agent)
    make_room(state.agents, "agents")
    state.agents[agent["agentId"]], state.skills[agent["agentId"]] = agent, {}
    return {"agent": agent}


def update(state: State, params: Record) -> Record:
    _check(state, agent := found(state.agents, params["agentId"], "agent") | params)
    state.agents[agent["agentId"]] = agent
    return {"agent": agent}


def delete(state: State, params: Record) -> Record:
    """What belonged to the agent goes with it."""
    found(state.agents, name := params["agentId"], "agent")
    for job in [job for job in state.jobs.values() if job["agentId"] == name]:
        cron.remove(state, job)
    state.sessions = {key: each for key, each in state.sessions.items() if each["agentId"] != name}
    del state.agents[name], state.skills[name]
    return {"agentId": name, "deleted": True}


def template_of(params: Record) -> Record:
    versions = found(TEMPLATES, params["templateId"], "template")
    version = params.get("templateVersion", list(versions)[-1])
    return {"version": version, **found(versions, version, "template version")}


def apply_template(state: State, params: Record) -> Record:
    template = template_of(params)
    origin = {"templateId": params["templateId"], "templateVersion": template["version"]}
    settings = {key: template[key] for key in ("model", "instructions")}
    agent = create(state, {"name": params["name"], "template": origin, **settings})["agent"]
    for slug in template["skills"]:
        skills.install(state, {"agentId": agent["agentId"], "slug": slug})
    return {"agent": agent, "skills": template["skills"]}


def list_models(state: State, params: Record) -> Record:
    providers = {model["provider"]: model for model in MODELS.values()}
    if "provider" in params:
        found(providers, params["provider"], "provider")
    models = MODELS.values()
    return {"models": [m for m in models if params.get("provider") in (None, m["provider"])]}


_SETTINGS = {"model?": TEXT, "instructions?": _ANY_TEXT}
HANDLERS = {
    "agent/create": Handler(
        create, {"name": WORDS, **_SETTINGS}, {"model": DEFAULT_MODEL, "instructions": ""}
    ),
    "agent/update": Handler(update, {"agentId": ID, "name?": WORDS, **_SETTINGS}),
    "agent/delete": Handler(delete, {"agentId": ID}),
    "agent/applyTemplate": Handler(
        apply_template, {"name": WORDS, "templateId": SLUG, "templateVersion?": TEXT}
    ),
    "models/list": Handler(list_models, {"provider?": TEXT}),
}
