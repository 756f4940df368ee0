"""How `make` gets the programs that are missing, on a PATH that holds only stand-ins."""

import shutil
import subprocess

import pytest

from tests.support.servers import ROOT

NEEDS = ("caddy", "git", "systemd-analyze:systemd")


@pytest.fixture
def machine(tmp_path):
    def install_missing(user_id, *programs, apt_status=0):
        """Returns the finished process, and what the stand-ins were asked."""
        log = tmp_path / "log"
        scripts = {name: f'echo {name} "$@" >> {log}' for name in programs} | {"id": f"echo {user_id}"}
        for name, more in (("sudo", '"$@"'), ("apt-get", f"exit {apt_status}")):
            if name in scripts:
                scripts[name] += f"\n{more}"
        for name, script in scripts.items():
            (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
            (tmp_path / name).chmod(0o755)
        (tmp_path / "env").symlink_to(shutil.which("env"))
        log.touch()
        command = [ROOT / ".ci/install-missing", *NEEDS]
        done = subprocess.run(command, env={"PATH": str(tmp_path)}, capture_output=True, text=True)
        return done, log.read_text().splitlines()

    return install_missing


def test_nothing_is_installed_or_said_if_nothing_is_missing(machine):
    done, asked = machine(1000, "apt-get", "sudo", "caddy", "git", "systemd-analyze")
    assert (done.returncode, done.stderr, asked) == (0, "", [])


@pytest.mark.parametrize("user_id", [0, 1000])
def test_only_what_is_missing_is_installed(machine, user_id):
    done, asked = machine(user_id, "apt-get", "sudo", "git")
    assert done.returncode == 0 and "apt-get: caddy systemd." in done.stderr
    assert asked[-1] == "apt-get install -y -qq caddy systemd"
    assert asked[0] == ("sudo apt-get update -qq" if user_id else "apt-get update -qq")


def test_a_failed_installation_stops_make(machine):
    assert machine(0, "apt-get", apt_status=100)[0].returncode == 100


@pytest.mark.parametrize(("user_id", "programs"), [(0, ["sudo"]), (1000, ["apt-get"])])
def test_without_apt_or_rights_the_packages_are_named(machine, user_id, programs):
    done, asked = machine(user_id, "git", *programs)
    assert (done.returncode, asked) == (1, []) and done.stderr.endswith(": caddy systemd\n")
