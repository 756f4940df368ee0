"""Every form acts once however often it is sent, and comes back filled in when it is refused."""

import io
import re

import gevent
import lxml.html
import pytest

from app.campus.accounts import routes, users
from app.core import submissions
from app.core.expiring import Expiring
from app.core.paths import ROOT
from app.core.refilling import PASSWORD_FIELDS, Typed, refilled
from tests.archive.lectures import keep
from tests.campus.timetables import HEADER
from tests.support.harness import PASSWORD

TEMPLATES = {path: path.read_text() for path in (ROOT / "templates").rglob("*.html")}


class Form:
    """As a browser has it: the first on a page whose action ends so, with the cookie of that moment."""

    def __init__(self, person, page, action="", html=None):
        self.person, self.page = person, page
        forms = lxml.html.fromstring(html or person.get(page).text).xpath("//form[@method='post']")
        form = next(
            f
            for f in forms
            if (f.action or "").partition("?")[0].endswith(action) and (action or not f.action)
        )
        self.action, self.values, self.cookie = form.action or page, dict(form.form_values()), cookie(person)

    def send(self, by=None, **values):
        headers = {"Referer": f"http://localhost{self.page}"}
        return (by or self.person).http.post(self.action, data=self.values | values, headers=headers)

    def send_unheard(self, **values):
        """The browser drops the answer, as it does the first of a double click."""
        return self.send(self.twin(), **values)

    def twin(self):
        twin = self.person.campus.visitor()
        twin.http.set_cookie("audimax", self.cookie)
        return twin

    def landing(self, response):
        return self.person.get(response.location).text


def cookie(person):
    return person.http.get_cookie("audimax").value


def signed_in(person):
    return person.get("/account").status_code == 200


def test_no_form_escapes():
    forms = [
        (path.name, form)
        for path, text in TEMPLATES.items()
        for form in re.findall(r"<form\b.*?</form>", text, re.DOTALL)
        if re.search(r"""method=["']?post""", form, re.IGNORECASE)
    ]
    assert len(forms) > 30
    # One with data-csrf is sent by a script.
    lacking = [name for name, form in forms if not re.search(r"csrf_field\(\)|^<form[^>]* data-csrf", form)]
    assert lacking == []
    assert [path.name for path, text in TEMPLATES.items() if 'name="csrf_token"' in text] == ["macros.html"]


def test_every_password_field_is_known_as_one():
    fields = re.findall(r'<input[^>]*type="password"[^>]*>', "".join(TEMPLATES.values()))
    assert {re.search(r'name="(.+?)"', field)[1] for field in fields} == PASSWORD_FIELDS


@pytest.mark.parametrize("heard", [True, False])
@pytest.mark.parametrize(
    ("table", "values"),
    [("courses", {"title": "Botany"}), ("halls", {"name": "Aula"}), ("notices", {"text": "No sound"})],
)
def test_a_form_that_is_sent_twice_acts_once(campus, admin, table, values, heard):
    form = Form(admin, f"/staff/{table}")
    first = form.send(**values) if heard else form.send_unheard(**values)
    shown = form.landing(first)
    second = form.send(**values)
    assert (second.status_code, second.location, campus.db[table].count) == (303, first.location, 1)
    assert form.landing(second).count("Saved.") == (table == "notices")
    assert 'role="alert"' not in shown + form.landing(second)


def test_other_values_another_rendering_or_no_id_act_again(campus, admin, course):
    form = Form(admin, f"/staff/courses/{course.id}", "/priority")
    for values in ({"priority": "on"}, {}, {"priority": "on"}):
        form.send(**values)
        assert campus.db["courses"].get(course.id)["priority"] == bool(values)
    for _time in range(2):
        Form(admin, "/staff/courses").send(title="Botany")
        admin.post("/staff/courses", title="Botany", lang="en")
    assert campus.db["courses"].count_where("title = 'Botany'") == 4


def test_a_refused_form_may_be_sent_again(campus, admin):
    aula, form = campus.hall("Aula"), Form(admin, "/staff/halls")
    assert form.send(name="Aula").location == "/staff/halls"
    admin.post(f"/staff/halls/{aula.id}/delete")
    assert form.send(name="Aula").location == f"/staff/halls/{aula.id + 1}"


def test_a_download_is_made_anew(campus, ada, course):
    lecture = keep(campus.db, course, "Before.")
    form = Form(ada, f"/c/{course.id}/lectures/{lecture.id}", "/download")
    assert "Before." in form.send(format="html").text
    campus.db.execute("UPDATE kept_lines SET text = 'After.'")
    assert "After." in form.send(format="html").text


def test_a_repetition_waits_for_the_first(campus, ada):
    form, before = Form(campus.visitor(), "/sign-in", "/sign-in"), campus.db["sign_ins"].count
    twins = [form.twin() for _each in range(3)]
    clicks = [gevent.spawn(form.send, twin, email=ada.user.email, password=PASSWORD) for twin in twins]
    assert [click.get().location for click in clicks] == ["/teach"] * 3
    assert campus.db["sign_ins"].count == before + 1
    assert all(map(signed_in, twins))


@pytest.mark.parametrize("heard", [True, False])
@pytest.mark.parametrize("way", ["sign-in", "setup", "link", "change", "elsewhere"])
def test_a_repetition_gets_the_new_cookie(campus, ada, way, heard):
    person, values = campus.visitor(), {"email": ada.user.email, "password": PASSWORD}
    if way == "sign-in":
        form = Form(person, "/sign-in", "/sign-in")
    elif way == "setup":
        form, values = (
            Form(person, campus.call(routes.setup_path)),
            values | {"name": "A", "email": "a@b.edu"},
        )
    elif way == "link":
        form = Form(person, users.password_link(campus.db, ada.user, campus.clock.now))
    else:
        person, values = ada, {"current": PASSWORD, "password": "something new"}
        form = Form(ada, "/account", "/password" if way == "change" else "elsewhere")
    first = form.send(**values) if heard else form.send_unheard(**values)
    form.landing(first)
    second = form.send(**values)
    assert (second.status_code, second.location) == (303, first.location)
    assert 'role="alert"' not in form.landing(second)
    assert signed_in(person)


@pytest.mark.parametrize("heard", [True, False])
def test_signing_out_twice_is_no_error(ada, heard):
    form = Form(ada, "/account", "/sign-out")
    form.landing(form.send() if heard else form.send_unheard())
    assert form.send().location == "/"
    assert not signed_in(ada) and not signed_in(form.twin())


def test_a_repetition_brings_back_no_sign_in_that_has_ended(campus, ada):
    form = Form(ada, "/account", "elsewhere")
    form.send()
    ada.post("/sign-out")
    old = form.twin()
    assert form.send(old).location == "/sign-in"
    assert not signed_in(old)


@pytest.fixture
def key_form(campus, admin):
    return Form(admin, f"/staff/halls/{campus.hall().id}", "/key")


def key_in(response):
    return "".join(re.findall(r'id="key">(.+?)<', response.text))


def test_a_reload_shows_the_same_key_and_later_none(campus, key_form):
    key = key_in(key_form.send())
    stored = campus.db["halls"].get(1)["key_hash"]
    assert key and key_in(key_form.send()) == key
    campus.wait(submissions.ANSWER_S)
    assert "was sent before" in key_form.landing(key_form.send())
    assert campus.db["halls"].get(1)["key_hash"] == stored


def test_an_answer_reaches_no_other_browser(campus, admin, key_form):
    key = key_in(key_form.send())
    for other in (campus.visitor(), campus.person("admin")):
        assert key_form.send(other).status_code == 400
    assert key_in(key_form.send()) == key


@pytest.mark.parametrize("loss", ["DELETE FROM sign_ins", "UPDATE users SET role = 'lecturer'"])
def test_an_answer_is_not_repeated_once_the_right_is_lost(campus, key_form, loss):
    assert key_in(key_form.send())
    campus.db.execute(loss)
    assert not key_in(key_form.send())


def test_an_import_is_told_from_another_by_its_file(campus, admin):
    def upload(title):
        return form.send(file=(io.BytesIO(f"{HEADER}{title},H,2027-01-05,10,12".encode()), "term.csv")).text

    form = Form(admin, "/staff/timetable/import")
    assert upload("Algebra") == upload("Algebra")
    confirm = Form(admin, form.page, "/confirm", upload("Anatomy"))
    clicks = [gevent.spawn(confirm.send, by) for by in (confirm.twin(), admin)]
    page = confirm.landing(clicks[1].get())
    assert "New: 1" in page and "Anatomy" in page and campus.db["imports"].count == 1


def test_values_go_with_time_and_when_there_is_no_room(campus):
    held = campus.call(Expiring, 60, 10)
    for key in (b"a", b"b", b"b", b"c"):
        campus.call(held.put, key, key, 4)
    assert [held.get(key) for key in (b"a", b"b", b"c")] == [None, b"b", b"c"]
    campus.wait(30)
    campus.call(held.put, b"c", b"later", 4)
    campus.wait(30)
    assert [held.get(key) for key in (b"b", b"c")] == [None, b"later"]


def test_a_refused_text_comes_back_whole_once_and_only_in_its_form(campus, admin):
    texts = {"en": "</textarea><b>&amp;", "de": "ä" * 30_001, "zh": "课" * 30_000}
    form = Form(admin, "/staff/texts", "/imprint")
    refusal = form.send(**texts)
    assert len(cookie(admin)) < 1000
    assert texts["zh"] not in campus.person("admin").get(form.page).text
    page = form.landing(refusal)
    assert "30000 characters at most" in page
    assert {code: Form(admin, form.page, "/imprint", page).values[code].lstrip() for code in texts} == texts
    assert Form(admin, form.page, "/privacy", page).values["de"] == ""
    assert texts["zh"] not in admin.get(form.page).text


def test_a_refused_change_to_a_new_person_comes_back(admin):
    created = Form(admin, "/staff/people").send(name="Grace", email="grace@example.edu")
    form = Form(admin, "/staff/people", "/people/2", created.text)
    del form.values["active"]
    typed = {"name": '"Grace"', "email": admin.user.email, "role": "analyst"}
    again = Form(admin, form.page, "/people/2", form.landing(form.send(**typed))).values
    assert again.items() >= typed.items() and "active" not in again


@pytest.mark.parametrize("way", ["sign-in", "setup"])
def test_a_password_never_comes_back(campus, way):
    page, action = ("/sign-in", "/sign-in") if way == "sign-in" else (campus.call(routes.setup_path), "")
    form = Form(campus.visitor(), page, action)
    refusal = form.send(name="Ada", email="ada@example.edu", password="secret", lasting="on")
    shown = form.landing(refusal) if refusal.location else refusal.text
    assert 'value="ada@example.edu"' in shown and 'role="alert"' in shown and "secret" not in shown


def test_each_kind_of_field_is_refilled_in_the_right_form():
    fields = """<input name="word"><input name="word" value="old">
        <select name="size"><option selected>S</option><option>L</option></select>
        <input type="radio" name="on" value="a" checked><input type="radio" name="on" value="b">
        <input type="checkbox" name="id" value="1" checked><input type="checkbox" name="id" value="2">
        <button formaction="?q=ä+b">Send</button>"""
    html = "".join(
        f'<dialog><details><form method="post"><input type="hidden" name="row" value="{row}">{fields}</form>'
        "</details></dialog>"
        for row in "123"
    )
    values = {"row": ["2"], "word": ["<", ""], "size": ["L"], "on": ["b"], "id": ["2"]}
    page = lxml.html.fromstring(refilled(html, "/page", Typed("/page?q=%C3%A4+b", values)))
    assert page.forms[1].form_values() == [(name, each) for name in values for each in values[name]]
    assert page.xpath("//dialog[@data-refused]/details[@open]/form") == [page.forms[1]]
    assert page.forms[2].form_values()[1:] == lxml.html.fromstring(html).forms[0].form_values()[1:]


def test_a_double_click_on_a_refused_form_shows_it_once(campus, admin):
    form, name = Form(admin, "/staff/halls"), campus.hall("Aula").name
    form.send(name=name)
    form.cookie = cookie(admin)
    second = form.send(name=name)
    form.twin().get(form.page)  # the first answer's redirect, which the browser gave up
    page = form.landing(second)
    assert page.count('role="alert"') == page.count('value="Aula"') == 1
