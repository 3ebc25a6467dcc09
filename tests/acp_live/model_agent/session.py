"""A session, which is stored in the home folder so that a later process can load it."""

import json
import uuid
from pathlib import Path

from wire import Refused, has, send

MODES = {"ask": "Ask before each change", "auto": "Change files without asking"}
EFFORTS = ("low", "high")


class Session:
    def __init__(self, cwd):
        self.id, self.cwd = uuid.uuid4().hex, cwd
        self.mode = "auto" if has("starts_in_auto") else "ask"
        self.effort = "low"
        self.messages, self.updates = [], []
        self.turn, self.stale_cancel = None, False

    @classmethod
    def read(cls, session_id):
        path = Path.home() / f"{session_id}.json"
        if not path.exists() or has("finds_no_stored_session"):
            raise Refused(-32002, sessionId=session_id)
        session = cls(None)
        vars(session).update(json.loads(path.read_text()))
        session.cwd = Path.cwd() if has("forgets_the_cwd_on_restart") else Path(session.cwd)
        if has("forgets_options_on_restart"):
            session.effort = "low"
        if has("forgets_history_on_restart"):
            session.messages = []
        return session

    def store(self):
        stored = vars(self) | {"cwd": str(self.cwd), "turn": None}
        (Path.home() / f"{self.id}.json").write_text(json.dumps(stored))

    def send(self, update, may_fail=False):
        params = {"sessionId": self.id, "update": update}
        send(may_fail, method="session/update", params=params)

    def replay(self):
        for update in list(self.updates):
            if not (has("replays_no_tool_calls") and "toolCallId" in update):
                self.send(update)

    def _options(self):
        choices = [{"value": each, "name": each} for each in EFFORTS]
        option = {"id": "effort", "name": "Effort", "type": "select", "options": choices}
        modes = [{"value": each, "name": each} for each in MODES]
        mode = {
            "id": "mode",
            "name": "Mode",
            "type": "select",
            "category": "mode",
            "options": modes,
        }
        return [option | {"currentValue": self.effort}, mode | {"currentValue": self.mode}]

    def settings(self):
        modes = [{"id": name, "name": name, "description": text} for name, text in MODES.items()]
        return {
            "modes": {"currentModeId": self.mode, "availableModes": modes},
            "configOptions": self._options(),
        }

    def set_mode(self, mode):
        if mode not in MODES:
            raise Refused(-32602)
        self.mode = mode
        self.store()
        return {}

    def set_option(self, params):
        if params["value"] not in {"effort": EFFORTS, "mode": MODES}.get(params["configId"], ()):
            raise Refused(-32602)
        setattr(self, params["configId"], params["value"])
        self.store()
        return {"configOptions": self._options()}
