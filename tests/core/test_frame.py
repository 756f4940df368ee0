"""What every page shares: headers, CSRF, languages, addresses."""

import re

import pytest

from app import catalogues
from app.core.paths import ROOT
from app.core.settings import Settings
from tests.support.harness import Campus


def test_pages_carry_a_strict_policy(campus):
    for path in ("/", "/missing"):
        policy = campus.visitor().get(path).headers["Content-Security-Policy"]
        assert "default-src 'none'" in policy and "unsafe" not in policy


def test_a_form_needs_its_token(ada):
    refused = ada.http.post("/teach", data={"title": "Forged", "lang": "en"})
    assert refused.status_code == 400 and "expired" in refused.text
    assert "Forged" not in ada.get("/teach").text


def test_each_installation_has_a_secret_key_of_its_own(campus, tmp_path_factory):
    key = campus.app.secret_key
    assert campus.restarted().app.secret_key == key != Campus(tmp_path_factory.mktemp("other")).app.secret_key
    assert (campus.data / "secret_key").stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(
    "target", ["//elsewhere.example", "/\\elsewhere.example", "https://x.example", "/\t/x"]
)
def test_links_lead_nowhere_else(campus, target):
    assert campus.visitor().get("/interface/de", query_string={"next": target}).location == "/"


@pytest.mark.parametrize(
    ("accepted", "heading"),
    [("de-AT,en;q=0.5", "Diese Woche"), ("fr,zh-CN;q=0.8", "本周"), ("fi", "This week")],
)
def test_the_interface_follows_the_browser_until_one_chooses(campus, accepted, heading):
    visitor = campus.visitor()
    assert heading in visitor.get("/", headers={"Accept-Language": accepted}).text
    visitor.get("/interface/zh")
    assert "本周" in visitor.get("/", headers={"Accept-Language": accepted}).text


@pytest.mark.parametrize("feature", catalogues.packages())
def test_every_message_is_translated_with_its_placeholders(feature):
    def placeholders(text):
        return set(re.findall(r"%\(\w+\)s", str(text))) - {"%(num)s"}

    for path, catalogue in catalogues.catalogues(feature):
        assert catalogues.untranslated(catalogue) == [], (
            f"python -m app.catalogues {feature}; then fill {path}"
        )
        for message in list(catalogue)[1:]:
            assert placeholders(message.id) == placeholders(message.string), message.id


@pytest.mark.parametrize(
    ("settings", "link"),
    [
        ({}, "http://localhost/j/"),
        ({"trusted_proxy": "127.0.0.2"}, "http://localhost/j/"),
        ({"trusted_proxy": "127.0.0.1"}, "https://captions.example.edu/j/"),
        ({"public_url": "https://live.example.edu"}, "https://live.example.edu/j/"),
    ],
)
def test_join_links_trust_only_a_configured_proxy(tmp_path, settings, link):
    campus = Campus(tmp_path, **settings)
    ada = campus.person("ada")
    forwarded = {"X-Forwarded-Host": "captions.example.edu", "X-Forwarded-Proto": "https"}
    assert link in ada.get(f"/teach/{campus.course(ada).id}/code", headers=forwarded).text


def test_an_absurd_id_is_not_found(campus):
    assert campus.visitor().get(f"/c/{10**30}").status_code == 404


def test_passwords_cannot_be_guessed_at_speed(campus, ada):
    guesser = campus.visitor()
    answers = [
        guesser.post("/sign-in", email=ada.user.email, password="guessed").status_code for _ in range(10)
    ]
    assert answers == [401] * 9 + [429]  # her own sign-in was the first of ten
    assert guesser.get("/teach").location == "/sign-in?next=/teach"


def test_every_setting_is_documented():
    documented = set(re.findall(r"AUDIMAX_(\w+)", (ROOT / "docs/settings.md").read_text()))
    assert documented == {name.upper() for name in Settings.model_fields}
