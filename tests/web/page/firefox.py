"""Just enough WebDriver BiDi to drive a stock Firefox, which Playwright cannot."""

import itertools
import json
import os
import subprocess
from contextlib import contextmanager

from websockets.sync.client import connect

# No host name is resolved, and nothing that would want one is started.
PREFERENCES = {
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "app.normandy.enabled": False,
    "app.update.disabledForTesting": True,
    "browser.newtabpage.enabled": False,
    "browser.region.network.url": "",
    "browser.safebrowsing.downloads.enabled": False,
    "browser.safebrowsing.malware.enabled": False,
    "browser.safebrowsing.phishing.enabled": False,
    "browser.startup.homepage_override.mstone": "ignore",
    "datareporting.healthreport.uploadEnabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "datareporting.usage.uploadEnabled": False,
    "dom.push.connection.enabled": False,
    "extensions.systemAddon.update.enabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
}


class Tab:
    def __init__(self, socket, viewport):
        self._socket = socket
        self._ids = itertools.count()
        self._call("session.new", capabilities={})
        self._context = self._call("browsingContext.create", type="tab")["context"]
        self._call("browsingContext.setViewport", context=self._context, viewport=viewport)

    def visit(self, url):
        self._call("browsingContext.navigate", context=self._context, url=url, wait="complete")

    def evaluate(self, expression):
        target = {"context": self._context}
        reply = self._call(
            "script.evaluate", expression=expression, target=target, awaitPromise=True
        )
        assert reply["type"] == "success", reply
        return reply["result"].get("value")

    def click(self, selector):
        place = self.evaluate(
            f"""(() => {{
              const node = document.querySelector({json.dumps(selector)});
              node.scrollIntoView({{ block: "center" }});
              const {{ x, y, width, height }} = node.getBoundingClientRect();
              return JSON.stringify({{ x: x + width / 2, y: y + height / 2 }});
            }})()"""
        )
        presses = [{"type": name, "button": 0} for name in ("pointerDown", "pointerUp")]
        moves = [{"type": "pointerMove", **json.loads(place)}, *presses]
        mouse = {"type": "pointer", "id": "mouse", "actions": moves}
        self._call("input.performActions", context=self._context, actions=[mouse])

    def _call(self, method, **params):
        self._socket.send(json.dumps({"id": next(self._ids), "method": method, "params": params}))
        reply = json.loads(self._socket.recv(timeout=120))
        assert reply["type"] == "success", reply
        return reply["result"]


@contextmanager
def open_firefox(program, profile, *, viewport):
    lines = [f'user_pref("{name}", {json.dumps(value)});' for name, value in PREFERENCES.items()]
    (profile / "user.js").write_text("\n".join(lines))
    flags = ["--headless", "--no-remote", "--remote-debugging-port=0", "--profile", profile]
    env = {**os.environ, "HOME": str(profile), "MOZ_DISABLE_NONLOCAL_CONNECTIONS": "1"}
    with subprocess.Popen([program, *flags], env=env, stderr=subprocess.PIPE, text=True) as process:
        try:
            url = next(line for line in process.stderr if "BiDi listening on" in line).split()[-1]
            with connect(f"{url}/session", proxy=None) as socket:
                yield Tab(socket, viewport)
        finally:
            process.terminate()
