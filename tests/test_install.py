"""A wheel and a git URL each install outside the checkout and serve the demo."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from tests.support.servers import until

ROOT = Path(__file__).parents[1]
UV = Path(sys.executable).with_name("uv")


def run(*command, cwd=ROOT):
    return subprocess.run(command, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout


def wheel(folder):
    run(UV, "build", "--quiet", "--wheel", "--out-dir", folder)
    return next(folder.glob("*.whl"))


def git_url(folder):
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_an_installed_copy_serves_the_demo(tmp_path, source):
    environment, log = tmp_path / "environment", tmp_path / "log"
    run(UV, "venv", "--quiet", "--python", sys.executable, environment)
    run(UV, "pip", "install", "--quiet", "--python", environment, "-c", "requirements.txt", source(tmp_path))
    assert "torch" not in run(UV, "pip", "freeze", "--quiet", "--python", environment)
    command = [environment / "bin/audimax", "serve", "--demo", "--port", "0", "--data", tmp_path / "data"]
    with log.open("w") as errors:
        server = subprocess.Popen(command, cwd=tmp_path, stderr=errors)
    try:
        link = until(lambda: re.search(r"http://\S+/j/\S+", log.read_text()), 90)[0]
        with sync_playwright() as playwright:
            page, failures = (
                playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(),
                [],
            )
            page.on("response", lambda response: response.status < 400 or failures.append(response.url))
            page.goto(link)
            page.get_by_text("mountain").first.wait_for(timeout=90_000)
        assert not failures
    finally:
        server.terminate()
        server.wait(20)
        shutil.rmtree(environment)
