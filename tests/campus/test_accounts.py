import io
import json

import pytest

from app.campus.accounts import users
from app.operations.data_folder import open_database
from tests.support.harness import PASSWORD


def signed_in(person):
    return person.get("/account").status_code == 200


def test_a_password_link_works_once_and_not_for_ever(campus, ada):
    link = users.password_link(campus.db, ada.user, campus.clock.now)
    assert link.split("/")[-1].encode() not in campus.stored_bytes()
    phone = campus.visitor()
    assert "at least 10" in phone.post(link, password="short").text
    assert phone.post(link, password="something new").location == "/teach"
    assert signed_in(phone)
    assert not signed_in(ada)
    assert campus.visitor().post(link, password="something else").status_code == 404
    link = users.password_link(campus.db, ada.user, campus.clock.now)
    campus.wait(8 * 24 * 3600)
    assert "has expired" in phone.get(link).text


def test_changing_the_password_needs_the_old_one_and_signs_out_other_devices(campus, ada):
    hall_pc = campus.person("ada")
    assert "is wrong" in ada.post("/account/password", current="a guess", password="something new").text
    assert signed_in(hall_pc)
    ada.post("/account/password", current=PASSWORD, password="something new")
    assert (signed_in(ada), signed_in(hall_pc)) == (True, False)
    assert users.authenticate(campus.db, "ada@example.edu", "something new")


def test_signing_out_elsewhere_ends_an_open_console(campus, ada, console):
    phone = campus.person("ada")
    phone.post("/account/sign-out-elsewhere")
    campus.wait(1)
    assert (signed_in(phone), signed_in(ada), console.connected) == (True, False, False)


def test_the_user_command(audimax, tmp_path, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO(PASSWORD + "\r\n"))
    assert audimax("user", "add", "Root@example.edu", "--role", "Administrator", "--password-stdin")[:2] == (
        0,
        "",
    )
    link = audimax("user", "add", "ada@example.edu", "--name", "Ada")[1]
    db = open_database(tmp_path)
    assert users.authenticate(db, "root@example.edu", PASSWORD)
    assert link.startswith("http://127.0.0.1:8000/password/")
    assert users.user_by_link(db, link.strip().split("/")[-1], 0).name == "Ada"
    audimax("user", "role", "ada@example.edu", "analyst")
    audimax("user", "disable", "ada@example.edu")
    listed = json.loads(audimax("user", "list", "--json")[1])
    assert listed[0] == {"email": "ada@example.edu", "name": "Ada", "role": "analyst", "active": False}
    assert audimax("user", "remove", "ada@example.edu")[0] == 0
    assert db["users"].count == 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("add ADMIN@example.edu", "account for ADMIN@example.edu already"),
        ("add nobody", "not an e-mail address"),
        ("password nobody@example.edu", "no account"),
        ("disable admin@example.edu", "only administrator"),
        ("remove admin@example.edu", "only administrator"),
        ("role admin@example.edu lecturer", "only administrator"),
        ("remove ada@example.edu", "kept or running lectures"),
    ],
)
def test_the_user_command_refuses(audimax, admin, console, arguments, cause):
    status, out, said = audimax("user", *arguments.split())
    assert (status, out, said.count("\n")) == (1, "", 1)
    assert cause in said


def test_commands_say_when_the_data_folder_is_not_the_servers(audimax, tmp_path):
    status, _out, said = audimax("user", "list", "--data", tmp_path / "mistyped")
    assert (status, "There is no data in" in said, (tmp_path / "mistyped").exists()) == (1, True, False)
    assert "Starting with no data" in audimax("user", "add", "first@example.edu")[2]
    assert "Starting with no data" not in audimax("user", "add", "second@example.edu")[2]


def test_only_a_page_prolongs_a_lasting_sign_in(campus, ada):
    browser = campus.visitor()
    browser.post("/sign-in", email=ada.user.email, password=PASSWORD, lasting="on")
    browser.get("/teach")
    assert "Set-Cookie" not in browser.get("/teach", headers={"Accept": "*/*"}).headers
    assert "Expires" in browser.get("/teach", headers={"Accept": "text/html"}).headers["Set-Cookie"]
