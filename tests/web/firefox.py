"""Just enough WebDriver BiDi to use the page in a stock Firefox, which Playwright cannot drive."""

import json
import re
import subprocess
from contextlib import contextmanager
from itertools import count

from websockets.sync.client import connect

# A first search may have kernels to compile.
_UNTIL = """(async () => {
    const end = Date.now() + 60_000;
    for (; Date.now() < end; await new Promise(requestAnimationFrame))
        try { const value = %s; if (value) return JSON.stringify(value); } catch {}
    throw new Error("It never came true");
})()"""
_OFFLINE = {
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.dns.disabled": True,
    "app.normandy.enabled": False,
    "app.shield.optoutstudies.enabled": False,
}


class Tab:
    def __init__(self, socket):
        self._socket, self._ids, self.faults = socket, count(), []
        self._send("session.new", capabilities={})
        self._send("session.subscribe", events=["log.entryAdded"])
        self._context = self._send("browsingContext.create", type="tab")["context"]
        self.do("browsingContext.setViewport", viewport={"width": 1280, "height": 900})

    def _send(self, method, **params):
        self._socket.send(json.dumps({"id": next(self._ids), "method": method, "params": params}))
        while (answer := json.loads(self._socket.recv(90)))["type"] == "event":
            if answer["params"]["level"] == "error":
                self.faults.append(answer["params"]["text"])
        assert answer["type"] == "success", answer
        return answer["result"]

    def do(self, method, **params):
        return self._send(method, context=self._context, **params)

    def goto(self, url):
        self.do("browsingContext.navigate", url=url, wait="complete")

    def until(self, expression):
        """Wait for some JavaScript to give a true value, and return that."""
        target = {"context": self._context}
        answer = self._send(
            "script.evaluate", expression=_UNTIL % expression, target=target, awaitPromise=True
        )
        assert answer["type"] == "success", (expression, answer["exceptionDetails"]["text"])
        return json.loads(answer["result"]["value"])

    def drag(self, selector, *points):
        """Press the mouse at the first of some points of an element, and let go at the last."""
        element = f"document.querySelector({json.dumps(selector)})"
        box = self.until(
            f"({element}.scrollIntoView({{block: 'nearest'}}), {element}.checkVisibility()"
            f" && {element}.getBoundingClientRect())"
        )
        first, *rest = (
            {
                "type": "pointerMove",
                "x": box["x"] + x * box["width"],
                "y": box["y"] + y * box["height"],
            }
            for x, y in points
        )
        down, up = ({"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp"))
        actions = [first, down, *rest, up]
        self.do(
            "input.performActions", actions=[{"type": "pointer", "id": "m", "actions": actions}]
        )

    def click(self, selector):
        self.drag(selector, (0.5, 0.5))

    def press(self, key):
        actions = [{"type": kind, "value": key} for kind in ("keyDown", "keyUp")]
        self.do("input.performActions", actions=[{"type": "key", "id": "k", "actions": actions}])


@contextmanager
def firefox_tab(program, profile):
    """A tab in a new, headless Firefox."""
    lines = (f"user_pref({json.dumps(key)}, {json.dumps(on)});" for key, on in _OFFLINE.items())
    (profile / "user.js").write_text("\n".join(lines))
    command = [program, "--headless", "--no-remote", "--profile", profile]
    with subprocess.Popen(
        [*command, "--remote-debugging-port", "0"], stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            found = (re.search(r"BiDi listening on (\S+)", line) for line in process.stderr)
            with connect(f"{next(filter(None, found))[1]}/session", proxy=None) as socket:
                yield Tab(socket)
        finally:
            process.terminate()
