"""The API as a learning platform uses it: with the course's code and no cookies."""

import json
import re

import pytest
import webvtt
from jsonschema import Draft202012Validator
from lxml import html
from openapi_spec_validator import validate

from app.campus import courses
from app.features.api.routes import OPENAPI
from app.lectures.downloads import MIMETYPES
from tests.archive.lectures import keep, translate_all
from tests.support.harness import Campus, Socket

SPEC = json.loads(OPENAPI.read_text())
PLATFORM = "https://learn.example.edu"


@pytest.fixture
def campus(tmp_path):
    return Campus(tmp_path, embed_origins=f"{PLATFORM} https://other.example.edu")


@pytest.fixture
def get(campus):
    """Holds every answer against the OpenAPI file."""

    def get(address, status=200, **options):
        response = campus.app.test_client(use_cookies=False).get(address, **options)
        assert response.status_code == status, response.text
        endpoint = campus.app.url_map.bind("").match(response.request.path)[0]
        [operation] = (
            each["get"] for each in SPEC["paths"].values() if f"api.{each['get']['operationId']}" == endpoint
        )
        described = operation["responses"][str(status)]
        described = SPEC["components"]["responses"].get(described.get("$ref", "").split("/")[-1], described)
        if schema := described["content"][response.mimetype].get("schema"):
            closed = schema | {
                "components": SPEC["components"],
                "unevaluatedProperties": endpoint == "api.openapi",
            }
            Draft202012Validator(closed).validate(response.json)
        return response

    return get


def test_the_openapi_file_is_valid_served_and_describes_exactly_the_routes(campus, get):
    validate(SPEC)
    assert get("/api/v1/openapi.json", buffered=True).json == SPEC
    routes = {
        (re.sub(r"<(?:\w+:)?(\w+)>", r"{\1}", rule.rule), method.lower(), rule.endpoint)
        for rule in campus.app.url_map.iter_rules()
        for method in rule.methods - {"HEAD", "OPTIONS"}
        if rule.rule.startswith("/api/")
    }
    assert routes == {
        (SPEC["servers"][0]["url"] + address, method, f"api.{operation['operationId']}")
        for address, methods in SPEC["paths"].items()
        for method, operation in methods.items()
    }


def test_from_the_course_to_its_subtitles_by_following_links(campus, course, get):
    keep(campus.db, course, "Old.", at=campus.clock.now - 86_400)
    keep(campus.db, course, "One.", "Two.", title="Rings")
    keep(campus.db, course, keep_text=0)
    about = get(f"/api/v1/courses/{course.id}?code={course.shown_code.lower()}").json
    assert (about["live"], about["languages"]) == (False, ["ar", "de", "fr", "zh"])
    newest, _older = get(about["lectures_url"]).json["lectures"]
    assert (newest["title"], newest["seconds"]) == ("Rings", 4)
    tracks = {track["lang"]: track for track in get(newest["url"]).json["subtitles"]}
    assert [lang for lang, track in tracks.items() if track["ready"]] == ["en"]
    assert get(tracks["de"]["url"], 503).headers["Retry-After"] == "2"
    translate_all(campus)
    assert [cue.text for cue in webvtt.from_string(get(tracks["de"]["url"]).text)] == ["de: One.", "de: Two."]
    for kind in MIMETYPES:
        assert get(tracks["en"]["url"].replace(".vtt", f".{kind}")).data
    assert "must be one of" in get(tracks["en"]["url"].replace(".vtt", ".pdf"), 400).json["error"]
    assert '<h1 dir="auto">Rings' in campus.visitor().get(newest["page_url"], follow_redirects=True).text


@pytest.mark.parametrize(
    ("rule", "without", "with_code"), [("public", 200, 200), ("code", 403, 200), ("campus", 403, 403)]
)
def test_the_access_rule_holds_everywhere(campus, ada, get, rule, without, with_code):
    course, other = campus.course(ada, access=rule), campus.course(ada, "Other")
    keep(campus.db, course, "Ours.")
    keep(campus.db, other, "Theirs.")
    for rest in ("", "/lectures", "/lectures/1", "/lectures/1/subtitles.srt", "/frame"):
        address = f"/api/v1/courses/{course.id}{rest}"
        assert course.code not in get(address, without).text
        assert course.code not in get(f"{address}?code={other.code}", without).text
        get(f"{address}?code={course.code}", with_code)
    get(f"/api/v1/courses/{other.id}/lectures/1/subtitles.srt?code={other.code}", 404)


def test_codes_cannot_be_tried_out(course, get, monkeypatch):
    monkeypatch.setattr("app.campus.codes.FREE_GUESSES", 2.5)
    monkeypatch.setattr("app.campus.codes.LONGEST_WAIT_S", 0)
    for outdated in ["AAAAAAAA"] * 5 + ["BBBBBBBB"]:
        get(f"/api/v1/courses/{course.id}/frame?code={outdated}", 403)
    get(f"/api/v1/courses/{course.id}?code={course.code}")
    get(f"/api/v1/courses/{course.id}?code=CCCCCCCC", 403)
    get(f"/api/v1/courses/{course.id}?code={course.code}", 429)


def test_a_frames_pass_opens_its_own_course_while_the_code_does(campus, ada, course, get):
    other = campus.course(ada, "Other")
    page = get(f"/api/v1/courses/{course.id}/frame?code={course.code}")
    shown = html.fromstring(page.text).body.get("data-pass")

    def opens(course_id, shown=shown):
        return Socket(campus, "/read", {"course": course_id, "pass": shown}).connected

    assert opens(course.id) and not opens(other.id) and not opens(course.id, "ü")
    campus.db["courses"].update(course.id, {"access": "campus"})
    assert not opens(course.id)
    campus.db["courses"].update(course.id, {"access": "code"})
    courses.renew_code(campus.db, course.id)
    assert not opens(course.id)


def test_only_the_platforms_may_read_answers_in_a_browser(course, get):
    address = f"/api/v1/courses/{course.id}?code={course.code}"
    for origin, allowed in ((PLATFORM, PLATFORM), (f"{PLATFORM}.example.org", None)):
        response = get(address, headers={"Origin": origin})
        assert (
            response.access_control_allow_origin == allowed and not response.access_control_allow_credentials
        )


def test_by_default_no_site_may_frame_anything(tmp_path_factory):
    campus = Campus(tmp_path_factory.mktemp("plain"))
    course = campus.course(ada := campus.person("ada"))
    assert (
        "frame-ancestors 'none'"
        in ada.get(f"/api/v1/courses/{course.id}/frame").headers["Content-Security-Policy"]
    )
    assert "iframe" not in ada.get(f"/teach/{course.id}").text


def test_the_frame_of_a_deleted_course_is_a_page_that_says_so(campus):
    answer = campus.visitor().get("/api/v1/courses/7/frame?code=ABCD2345")
    assert (answer.status_code, answer.mimetype) == (404, "text/html") and "does not exist" in answer.text
