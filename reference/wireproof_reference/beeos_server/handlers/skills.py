"""The skills that each agent has installed."""

from wireproof_reference.beeos_runtime.forms import TEXT
from wireproof_reference.beeos_server.commands import ID, SLUG, Conflict, Handler, Record
from wireproof_reference.beeos_server.state import SKILL_VERSIONS, State, found, now


def version_of(params: Record) -> str:
    """The version that is asked for, or else the newest."""
    versions = found(SKILL_VERSIONS, params["slug"], "skill")
    return found({v: v for v in versions}, params.get("version", versions[-1]), "skill version")


def _installed(state: State, params: Record) -> dict[str, Record]:
    return found(state.skills, params["agentId"], "agent")


def list_skills(state: State, params: Record) -> Record:
    if "agentId" in params:
        return {"skills": list(_installed(state, params).values())}
    return {"skills": state.view()["skills"]}


def install(state: State, params: Record) -> Record:
    installed, version = _installed(state, params), version_of(params)
    if params["slug"] in installed:
        raise Conflict(f"the skill {params['slug']} is installed already")
    installed[params["slug"]] = params | {"version": version, "installedAt": now()}
    return {"skill": installed[params["slug"]]}


def update(state: State, params: Record) -> Record:
    skill = found(_installed(state, params), params["slug"], "installed skill")
    previous, skill["version"] = skill["version"], version_of(params)
    return {"skill": skill, "previousVersion": previous}


def uninstall(state: State, params: Record) -> Record:
    found(installed := _installed(state, params), params["slug"], "installed skill")
    del installed[params["slug"]]
    return {**params, "uninstalled": True}


_SKILL = {"agentId": ID, "slug": SLUG}
HANDLERS = {
    "skills/list": Handler(list_skills, {"agentId?": ID}),
    "skills/install": Handler(install, {**_SKILL, "version?": TEXT}),
    "skills/update": Handler(update, {**_SKILL, "version?": TEXT}),
    "skills/uninstall": Handler(uninstall, _SKILL),
}
