"""Against an OpenID provider on loopback, which signs tokens and checks secrets, redirects and PKCE."""

import socket
from urllib.parse import parse_qs, urlsplit

import pytest
import requests
from authlib.integrations.flask_client import OAuth

from app.campus.accounts import users
from tests.campus.provider import CampusProvider
from tests.support.harness import Campus

ADA = {"email": "Ada@example.edu", "email_verified": True, "name": "Ada"}


@pytest.fixture(scope="module")
def provider():
    started = CampusProvider("http://localhost/sign-in/campus/callback")
    yield started
    started.server.shutdown()


@pytest.fixture
def open_campus(tmp_path, provider):
    def opened(**settings):
        campus = Campus(tmp_path, **provider.settings | settings)
        campus.provider = provider
        return campus

    return opened


@pytest.fixture
def campus(open_campus):
    return open_campus()


def answer(person, who, account, claims=ADA, query=""):
    """Where the provider sends the browser back to."""
    if claims:
        person.campus.provider.people[account] = claims
    question = person.get(f"/sign-in/campus/{who}{query}").location
    return requests.post(question, {"account": account}, allow_redirects=False).headers["Location"]


def sign_in(campus, *arguments, **options):
    person = campus.visitor()
    return person, person.get(answer(person, *arguments, **options))


def test_a_lecturer_is_found_by_address_once_and_by_subject_afterwards(campus, ada, course):
    person, response = sign_in(campus, "staff", "s1", query="?next=/account")
    assert response.location == "/account"
    assert person.get(f"/teach/{course.id}").status_code == 200
    married, _response = sign_in(campus, "staff", "s1", ADA | {"email": "lovelace@example.edu"})
    assert "ada@example.edu" in married.get("/account").text
    assert "linked to another" in sign_in(campus, "staff", "namesake")[1].text
    users.set_active(campus.db, ada.user, False)
    assert "disabled" in sign_in(campus, "staff", "s1")[1].text


@pytest.mark.parametrize(
    ("claims", "cause"),
    [
        (ADA | {"email_verified": False}, "not confirmed"),
        ({"email": "ada@example.edu"}, "not confirmed"),
        (ADA | {"email": "student@example.edu"}, "has no account"),
    ],
)
def test_others_get_no_account(campus, ada, claims, cause):
    person, response = sign_in(campus, "staff", "s2", claims)
    assert cause in response.text
    assert person.get("/account").status_code == 302
    assert campus.db["users"].count == 1


def test_a_claim_can_make_a_lecturer(open_campus):
    campus = open_campus(
        oidc_scope="openid email campus", oidc_lecturer_claim="affiliation=faculty", oidc_trust_email=True
    )
    claims = {"email": "ada@example.edu", "affiliation": ["member", "not faculty"]}
    assert sign_in(campus, "staff", "s3", claims)[1].status_code == 403
    assert (
        sign_in(campus, "staff", "s3", claims | {"affiliation": ["member", "faculty"]})[1].location
        == "/teach"
    )
    assert users.user_by_email(campus.db, "ada@example.edu").role == "lecturer"


def test_a_student_gets_in_and_stays_anonymous(campus, ada):
    course = campus.course(ada, access="campus")
    student = campus.visitor().join(course)
    assert (
        f"/sign-in/campus/student?next=/c/{course.id}"
        in student.get(f"/c/{course.id}", follow_redirects=True).text
    )
    asked = parse_qs(urlsplit(student.get("/sign-in/campus/student").location).query)
    assert (asked["scope"], asked["code_challenge_method"]) == (["openid"], ["S256"])
    assert not student.read(course).connected
    stored = list(campus.db.conn.iterdump())
    response = student.get(answer(student, "student", "matriculation-4711", query=f"?next=/c/{course.id}"))
    assert student.get(response.location).status_code == 200
    assert student.read(course).connected
    assert student.get("/account").status_code == 302
    with student.http.session_transaction() as session:
        assert session.keys() - {"csrf_token", "_fresh"} - {key for key in session if "_state" in key} == {
            "campus"
        }
    assert list(campus.db.conn.iterdump()) == stored
    student.post("/sign-out")
    assert not student.read(course).connected


def test_an_answer_counts_once_and_only_in_the_browser_that_asked(campus, ada):
    person, other = campus.visitor(), campus.visitor()
    back = answer(person, "staff", "s1", query="?next=//elsewhere.example")
    assert other.get(back).status_code == 401
    assert person.get(back).location == "/teach"
    assert person.get(back).status_code == 401


@pytest.mark.parametrize("forged", ["nonce", "issuer", "jwks"])
def test_a_token_that_is_not_for_this_sign_in_is_refused(campus, forged):
    person = campus.visitor()
    back = answer(person, "student", "s1")
    known = campus.service(OAuth).campus.server_metadata
    if forged == "nonce":
        with person.http.session_transaction() as session:
            state = next(key for key in session if key.startswith("_state"))
            session[state]["data"]["nonce"] = "another"
            session.modified = True
    elif forged == "issuer":
        known["issuer"] = "https://another.example"
    else:
        known["jwks"] = requests.get(known["jwks_uri"]).json()
        modulus = known["jwks"]["keys"][0]["n"]
        known["jwks"]["keys"][0]["n"] = modulus[:20] + modulus[20:40][::-1] + modulus[40:]
    assert "not accepted" in person.get(back).text
    with person.http.session_transaction() as session:
        assert "campus" not in session


def test_failures_name_their_cause(campus, open_campus):
    assert "did not sign you in" in sign_in(campus, "student", "a stranger", None)[1].text
    wrong = open_campus(oidc_client_secret="wrong")
    assert "invalid_client" in sign_in(wrong, "student", "s1")[1].text
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        away = open_campus(oidc_issuer=f"http://127.0.0.1:{closed.getsockname()[1]}")
        assert "cannot be reached" in away.visitor().get("/sign-in/campus/staff").text
