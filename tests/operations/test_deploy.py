"""What of deploy/ can run without a container engine: the proxy, Redis's settings and the units."""

import json
import os
import subprocess
import sys

import pytest
import requests

from app.capture.client import Client
from engine.bus.redis_client import require_fit
from tests.redis_server import RedisServer
from tests.support.harness import line
from tests.support.servers import ROOT, ScriptedServer, free_port, until

DEPLOY = ROOT / "deploy"
BROWSER = "TellTaleBrowser/1.0"


@pytest.fixture
def proxied(tmp_path, monkeypatch):
    """Caddy with our file, on loopback, with a certificate of its own making."""
    monkeypatch.setenv("AUDIMAX_TRUSTED_PROXY", "127.0.0.1")
    server, port = ScriptedServer(tmp_path / "data"), free_port()
    names = {"AUDIMAX_DOMAIN": f"localhost:{port}", "AUDIMAX_UPSTREAM": f"127.0.0.1:{server.port}"}
    environment = {"PATH": os.environ["PATH"], "HOME": str(tmp_path), **names}
    adapt = ["caddy", "adapt", "--config", DEPLOY / "Caddyfile"]
    config = json.loads(subprocess.run(adapt, env=environment, capture_output=True, check=True).stdout)
    config["apps"]["http"]["servers"]["srv0"] |= {
        "listen": [f"127.0.0.1:{port}"],
        "automatic_https": {"disable_redirects": True},
    }
    (tmp_path / "caddy.json").write_text(json.dumps(config))
    server.proxy_log, server.public = tmp_path / "caddy.log", f"https://localhost:{port}"
    server.authority = tmp_path / ".local/share/caddy/pki/authorities/local/root.crt"
    with (
        server.proxy_log.open("w") as log,
        subprocess.Popen(
            ["caddy", "run", "--config", tmp_path / "caddy.json"], env=environment, stderr=log
        ) as caddy,
    ):
        try:
            until(
                lambda: list(tmp_path.rglob("localhost.crt")) and "obtained" in server.proxy_log.read_text(),
                60,
            )
            yield server
        finally:
            caddy.kill()
            server.stop()


def test_the_proxy_carries_captions_over_tls_and_logs_no_visitor(proxied):
    course, http = proxied.own_course(), requests.Session()
    http.trust_env, http.verify, http.headers["User-Agent"] = False, str(proxied.authority), BROWSER

    def answers():
        try:
            return http.get(f"{proxied.public}/healthz").ok
        except requests.exceptions.SSLError:
            return False

    until(answers)
    page = http.get(f"{proxied.public}/j/{course.code}")
    assert course.title in page.text and "max-age" in page.headers["Strict-Transport-Security"]
    assert all(cookie.secure for cookie in http.cookies)
    assert http.get(f"{proxied.public}/metrics").status_code == 404
    stream, got = proxied.start_lecture(course), []
    reader = Client(http_session=http, reconnection=False)
    reader.on("caption", got.append, "/read")
    reader.connect(
        proxied.public,
        auth={"course": course.id},
        namespaces=["/read"],
        transports=["websocket"],
        wait_timeout=20,
    )
    reader.call("follow", {}, "/read")
    proxied.caption(stream, line(0, "Through the proxy."))
    assert until(lambda: got)[0]["text"] == "Through the proxy."
    proxied.stop()
    assert http.get(proxied.public).status_code == 502  # which Caddy would log with the whole request
    logs = proxied.proxy_log.read_text() + "".join(proxied.output)
    assert not any(told in logs for told in (BROWSER, "remote_ip", "Through the proxy"))


def test_redis_with_our_settings_is_accepted():
    settings = [text.split(" ", 1) for text in (DEPLOY / "redis.conf").read_text().splitlines()[1:]]
    with RedisServer("--save", "60 1", "--appendonly", "yes") as redis:
        for name, value in settings:
            redis.client.config_set(name, value.strip('"'))
        assert require_fit(redis.client) is None


def test_systemd_finds_nothing_wrong_with_the_units(tmp_path):
    for unit in (DEPLOY / "systemd").iterdir():
        (tmp_path / unit.name).write_text(unit.read_text().replace("/opt/audimax", sys.prefix))
    verified = subprocess.run(
        ["systemd-analyze", "verify", *tmp_path.iterdir()], capture_output=True, text=True
    )
    assert verified.returncode == 0 and "audimax" not in verified.stderr, verified.stderr
