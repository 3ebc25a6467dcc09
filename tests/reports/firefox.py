"""Drives the system's Firefox over WebDriver BiDi, since Playwright needs a build of its own."""

import json
import os
import re
import subprocess
from contextlib import contextmanager
from itertools import count

from websockets.sync.client import connect

# The browser looks up no name and uses no proxy, so its own services cannot leave the machine.
_OFFLINE = {
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.trr.mode": 5,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "app.normandy.enabled": False,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "dom.ipc.processPrelaunch.enabled": False,
}
_SECONDS = 120
# Settles once the condition holds.
_UNTIL = (
    "new Promise((done) => {{ (function poll() {{ ({}) ? done() : setTimeout(poll, 10); }})(); }})"
)


class Firefox:
    """One tab. `errors` gathers what its pages log."""

    def __init__(self, socket):
        self._socket, self._ids, self.errors = socket, count(1), []
        self._call("session.new", capabilities={})
        self._tab = self._call("browsingContext.create", type="tab")["context"]
        self._call("session.subscribe", events=["log.entryAdded"], contexts=[self._tab])

    def _call(self, method, **params):
        number = next(self._ids)
        self._socket.send(json.dumps({"id": number, "method": method, "params": params}))
        while (message := json.loads(self._socket.recv(_SECONDS))).get("id") != number:
            self.errors.append(message["params"]["text"])
        assert message["type"] == "success", message
        return message["result"]

    def open(self, url, width):
        size = {"width": width, "height": 800}
        self._call("browsingContext.setViewport", context=self._tab, viewport=size)
        self._call("browsingContext.navigate", context=self._tab, url=url, wait="complete")

    def reload(self):
        self._call("browsingContext.reload", context=self._tab, wait="complete")

    def print(self):
        self._call("browsingContext.print", context=self._tab, pageRanges=[1])

    def evaluate(self, expression):
        script = f"Promise.resolve({expression}).then((value) => JSON.stringify(value ?? null))"
        target = {"context": self._tab}
        reply = self._call("script.evaluate", expression=script, target=target, awaitPromise=True)
        assert reply["type"] == "success", reply
        return json.loads(reply["result"]["value"])

    def wait_until(self, condition):
        self.evaluate(_UNTIL.format(condition))

    def type(self, keys):
        strokes = [{"type": kind, "value": key} for key in keys for kind in ("keyDown", "keyUp")]
        keyboard = {"type": "key", "id": "keyboard", "actions": strokes}
        self._call("input.performActions", context=self._tab, actions=[keyboard])

    def close(self):
        self._call("browser.close")


@contextmanager
def started_firefox(program, profile):
    lines = (f"user_pref({json.dumps(k)}, {json.dumps(v)});\n" for k, v in _OFFLINE.items())
    (profile / "user.js").write_text("".join(lines))
    words = [program, "--headless", "--profile", profile, "--remote-debugging-port", "0"]
    env = {"HOME": str(profile), "PATH": os.environ["PATH"], "MOZ_REMOTE_SETTINGS_DEVTOOLS": "1"}
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True, env=env) as process:
        try:
            announced = (re.search(r"listening on (ws://\S+)", line) for line in process.stderr)
            with connect(f"{next(filter(None, announced))[1]}/session", max_size=None) as socket:
                firefox = Firefox(socket)
                yield firefox
                firefox.close()
            process.communicate(timeout=_SECONDS)
        finally:
            process.kill()
