"""Notes, flags, corrections and cuts as students and lecturers make them, in Chromium."""

import json

from playwright.sync_api import expect

from tests.editing.editor import GERMAN, SAID
from tests.editing.hall import READER_STATE, Hall, assert_accessible, downloaded, press
from tests.support.browsing import PHONE
from tests.support.servers import ScriptedServer, until

RIGHT = "We call it the Jacobian matrix."


def test_notes_stay_in_the_browser_outlast_a_correction_and_are_in_the_archives_download(hall):
    hall = hall(keep_text=True)
    student, sent = hall.student(viewport=PHONE, has_touch=True, is_mobile=True), []
    student.on("request", lambda request: sent.append(f"{request.url} {request.post_data}"))
    student.get_by_text(SAID[0]).tap()
    press(student, "Highlight")
    student.get_by_text(GERMAN[1]).tap()
    press(student, "Add a note")
    student.keyboard.type("<b>Exam</b> topic")
    assert_accessible(student)
    press(student, "Done")

    editor = hall.editor()
    editor.locator("#line-1 .spoken .cell").fill(RIGHT)
    editor.keyboard.press("Enter")
    expect(editor.locator("#line-2 .spoken .cell")).to_be_focused()
    hall.translate(RIGHT, "Wir nennen sie Jacobi-Matrix.")
    expect(student.locator("[data-id='1'] :is(p, .own-note)")).to_have_text(
        [RIGHT, "Wir nennen sie Jacobi-Matrix.", "<b>Exam</b> topic"]
    )
    expect(editor.locator("#line-1 .translated .cell")).to_have_text("Wir nennen sie Jacobi-Matrix.")
    assert not any("Exam" in request for request in sent)

    hall.end()
    address = f"{hall.server.url}/c/{hall.course.id}/lectures/{hall.id}"
    until(lambda: student.request.get(address).ok)
    student.goto(address)
    expect(student.locator(".highlighted")).to_contain_text(SAID[0])
    expect(student.locator("[data-id='1'] .own-note")).to_have_text("<b>Exam</b> topic")
    student.click("#open-download")
    student.select_option("#download [name=format]", "json")
    lines = json.loads(downloaded(student, student.locator("#download .primary").click))["lines"]
    assert (lines[0]["highlight"], lines[1]["text"], lines[1]["note"]) == (True, RIGHT, "<b>Exam</b> topic")


def test_a_cut_that_was_asked_for_reaches_the_page_and_the_notes_of_an_unkept_lecture(hall):
    hall = hall()
    student, editor = hall.student(), hall.editor()
    for text in (SAID[0], SAID[2]):
        student.get_by_text(text).first.click()
        press(student, "Add a note")
        student.keyboard.type("Mine")
        student.keyboard.press("Escape")
    student.get_by_text(SAID[2]).first.click()
    with student.context.expect_page() as opened:
        student.locator("#line-menu").get_by_role("link", name="Ask for a cut").click()
    asking = opened.value
    asking.fill("[name=message]", "That is private.")
    press(asking, "Send the request")

    expect(editor.locator("#requests")).to_contain_text("That is private.")
    press(editor, "Accept and choose the passage")
    editor.locator("#line-1 [type=checkbox]").check()
    assert_accessible(editor)
    editor.keyboard.press("Alt+c")
    expect(editor.locator("#cut-text p")).to_have_text(SAID[1:])
    press(editor, "Cut for good")
    expect(editor.locator("#sheet > li")).to_have_count(1)
    expect(editor.locator("#requests")).to_be_hidden()
    asking.reload()
    expect(asking.locator("main")).to_contain_text("has cut the passage")

    expect(student.locator("#lines > li")).to_have_count(1)
    until(
        lambda: "zebraf" not in (student.content() + student.evaluate("JSON.stringify(localStorage)")).lower()
    )
    student.goto(f"{hall.server.url}/notes")
    saved = downloaded(student, student.get_by_role("button", name="Save as a file").click)
    assert saved.endswith(
        f"[0:00]\n{SAID[0]}\n{GERMAN[0]}\nNote: Mine\n\n[0:04]\n[This sentence was cut.]\nNote: Mine\n"
    )
    assert_accessible(student)


def test_a_suggestion_goes_by_keyboard_from_a_student_to_the_glossary(hall):
    hall = hall()
    student, editor = hall.student(), hall.editor()
    student.get_by_text(SAID[0]).dblclick(position={"x": 70, "y": 12})
    assert student.evaluate("getSelection().toString()").strip() == "gradient"
    expect(student.locator("#line-menu")).to_be_hidden()

    student.focus("#scroller")
    for key in ("Tab", "ArrowUp", "Enter"):
        student.keyboard.press(key)
    student.get_by_role("button", name="Wrong transcript").press("Enter")
    expect(student.locator("#line-menu")).to_contain_text("The lecturer will see it")
    student.get_by_role("button", name="Suggest a better translation").press("Enter")
    student.get_by_label("Your wording").fill("Wir nennen sie Jacobi-Matrix.")
    student.get_by_role("button", name="Send").press("Enter")
    expect(student.get_by_label("Your wording")).to_be_hidden()
    student.keyboard.press("Escape")
    expect(student.get_by_role("button", name="Line at 0:02")).to_be_focused()

    expect(editor.locator("#line-1 .flag")).to_have_count(2)
    for key in ("Alt+n", "Alt+a"):
        editor.keyboard.press(key)
    expect(student.locator("#lines")).to_contain_text("Wir nennen sie Jacobi-Matrix.")
    expect(editor.locator("#line-1 .translated .about")).to_contain_text(GERMAN[1])
    editor.locator("#line-1 .spoken .cell").fill(RIGHT)
    editor.keyboard.press("Alt+g")
    expect(editor.get_by_label("Term")).to_have_value("Jacobian")
    expect(editor.get_by_label("Fixed translation")).to_have_value("Jacobi")
    editor.keyboard.press("Enter")
    editor.get_by_role("button", name="Use it again").press("Enter")
    expect(student.locator("#lines .term")).to_have_text(["Jacobian", "Jacobi"])
    expect(editor.locator(".flag")).to_have_count(0)
    student.locator("#lines .term").first.click()
    expect(student.locator("#term-card")).to_be_visible()
    expect(student.locator("#line-menu")).to_be_hidden()

    editor.keyboard.press("Alt+r")
    expect(student.locator("#lines")).to_contain_text(SAID[1])


def test_two_editors_of_one_line_choose_whose_text_stays(hall):
    hall = hall()
    slow, quick = hall.editor(), hall.editor()
    slow.locator("#line-1 .spoken .cell").fill("My version.")
    for line_id in (1, 0):
        quick.locator(f"#line-{line_id} .spoken .cell").fill("Their version.")
        quick.keyboard.press("Enter")
    expect(slow.locator(".spoken .cell")).to_have_text(["Their version.", "My version.", SAID[2]])
    slow.keyboard.press("Enter")
    expect(slow.locator("#line-1 q")).to_have_text("Their version.")
    press(slow, "Save mine")
    expect(quick.locator(".spoken .cell")).to_have_text(["Their version.", "My version.", SAID[2]])


def test_a_page_left_open_after_the_log_is_purged_gets_corrections_and_cuts(visit, tmp_path):
    server = ScriptedServer(tmp_path, "--log_minutes", "0")
    try:
        hall = Hall(server, visit, keep_text=True)
        student = hall.student()
        hall.end()
        hall.console.disconnect()
        until(lambda: not student.evaluate(READER_STATE + ".then(({ feed }) => feed.status.lecture)"))
        editor = hall.editor()
        editor.locator("#line-1 .spoken .cell").fill(RIGHT)
        for key in ("Enter", "Alt+c"):
            editor.keyboard.press(key)
        press(editor, "Cut for good")
        expect(student.locator("#lines p:visible")).to_have_text([SAID[0], GERMAN[0], RIGHT])
    finally:
        server.stop()


def test_only_its_own_passage_answers_a_request(hall):
    hall = hall()
    asking, editor = hall.student(), hall.editor()
    for query, message in (("?line=2", "The last line."), ("", "My question.")):
        asking.goto(f"{hall.server.url}/cut-requests/new/{hall.id}{query}")
        asking.fill("[name=message]", message)
        press(asking, "Send the request")
    requests = editor.locator("#requests li")
    expect(requests).to_have_count(2)
    expect(editor.get_by_role("button", name="It is cut already")).to_have_count(0)

    for index in (0, 1):
        requests.nth(index).get_by_role("button", name="Accept").click()
    editor.locator("#line-0 [type=checkbox]").check()
    editor.keyboard.press("Alt+c")
    expect(editor.locator("#cut-requests small")).to_have_text(["My question."])
    editor.get_by_role("button", name="Cut for good").dblclick()
    expect(editor.locator("#sheet > li")).to_have_count(2)
    expect(requests).to_have_count(2)
    asking.reload()
    expect(asking.locator("main")).to_contain_text("has not decided yet")

    press(editor, "It is cut already")
    expect(requests).to_contain_text(["The last line."])
    expect(requests).to_have_count(1)
    asking.reload()
    expect(asking.locator("main")).to_contain_text("has cut the passage")


def test_a_persons_translation_stays_at_hand_when_the_line_is_translated_anew(hall):
    hall = hall()
    student, editor = hall.student(), hall.editor()
    for side, text in (("translated", "<b>Meine</b> Matrix."), ("spoken", "It is the Hessian.")):
        editor.locator(f"#line-1 .{side} .cell").fill(text)
        editor.keyboard.press("Enter")
        expect(student.locator("#lines")).to_contain_text(text)
    hall.translate("It is the Hessian.", "Es ist die Hesse-Matrix.")
    for page, cell in ((student, "[data-id='1'] .translated"), (editor, "#line-1 .translated .cell")):
        expect(page.locator(cell)).to_have_text("Es ist die Hesse-Matrix.")
    expect(editor.locator("#line-1 .renewed q")).to_have_text("<b>Meine</b> Matrix.")
    assert_accessible(editor)
    press(editor, "Use it again")
    expect(student.locator("[data-id='1'] .translated")).to_have_text("<b>Meine</b> Matrix.")
    expect(editor.locator(".renewed")).to_have_count(0)
