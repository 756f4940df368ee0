"""Chromium, with a file as its microphone."""

import contextlib
import json
import shutil
import subprocess
import wave

import numpy as np
import requests
import websocket

from tests.support.servers import until

TONE_HZ = 1000
LAPTOP = {"width": 1280, "height": 800}
PHONE = {"width": 375, "height": 720}


def write_wav(path, samples, rate):
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, rate, 0, "NONE", ""))
        file.writeframes(np.asarray(samples, "<i2").tobytes())
    return path


def launch(playwright, microphone=None, allowed=True, more=()):
    arguments = ["--use-fake-device-for-media-stream", *more]
    arguments += ["--use-fake-ui-for-media-stream" if allowed else "--deny-permission-prompts"]
    arguments += [f"--use-file-for-fake-audio-capture={microphone}"] if microphone else []
    return playwright.chromium.launch(executable_path=shutil.which("chromium"), args=arguments)


@contextlib.contextmanager
def plain_tab(profile):
    """Yields a function that sends DevTools commands to a tab. Playwright's tabs can never be hidden."""
    flags = "--headless --no-sandbox --disable-background-networking --remote-debugging-port=0"
    flags += " --use-fake-device-for-media-stream --use-fake-ui-for-media-stream"
    command = [shutil.which("chromium"), *flags.split(), f"--user-data-dir={profile}", "about:blank"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as chromium:
        try:
            port_file = profile / "DevToolsActivePort"
            port = until(lambda: port_file.exists() and port_file.read_text().split())[0]
            tab = requests.put(f"http://127.0.0.1:{port}/json/new").json()
            tools = websocket.create_connection(tab["webSocketDebuggerUrl"], suppress_origin=True)

            def send(method, **params):
                tools.send(json.dumps({"id": 1, "method": method, "params": params}))
                return json.loads(tools.recv()).get("result", {})

            yield send
        finally:
            chromium.terminate()


class Visitors:
    """Pages of separate people. Any script error or breach of the content security policy is noted."""

    def __init__(self, browser):
        self.browser, self.problems, self._contexts = browser, [], []

    def __call__(self, url=None, viewport=LAPTOP, **options):
        self._contexts.append(self.browser.new_context(viewport=viewport, **options))
        page = self._contexts[-1].new_page()
        page.set_default_timeout(15_000)
        page.on("pageerror", lambda error: self.problems.append(error.stack or str(error)))
        page.on("console", lambda note: "Content Security" in note.text and self.problems.append(note.text))
        if url:
            page.goto(url)
        return page

    def __enter__(self):
        return self

    def __exit__(self, *_error):
        for context in self._contexts:
            context.close()
        assert self.problems == [], self.problems
