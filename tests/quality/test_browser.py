"""From a lecturer's permission to a volunteer's ratings, in Chromium, with axe on every page."""

from playwright.sync_api import expect

from app.campus.accounts import users
from tests.live.test_accessibility import NARROWEST, check
from tests.quality.lectures import archived, correct, german
from tests.support.harness import PASSWORD_HASH


def click(page, role, name):
    with page.expect_navigation():
        page.get_by_role(role, name=name, exact=True).click()
    check(page)


def test_a_lecture_is_allowed_scored_and_rated(visit, server):
    course = server.course("Analysis")
    with server.database() as db:
        users.create_user(db, "ana@example.edu", "Ana", "administrator", PASSWORD_HASH)
        lecture = archived(db, course, users.user_by_email(db, "ada@example.edu").id)
        correct(db, lecture, german(0, "Der Gradient zeigt bergauf."))
    lecturer, staff = visit(None, NARROWEST), visit(None, NARROWEST, color_scheme="dark")
    server.sign_in(lecturer)
    lecturer.goto(f"{server.url}/c/{course.id}/lectures/{lecture}")
    click(lecturer, "link", "Ratings by volunteers")
    click(lecturer, "button", "Allow for this lecture")

    server.sign_in(staff, "ana@example.edu")
    staff.goto(f"{server.url}/staff/quality")
    click(staff, "button", "Score now")
    expect(staff.get_by_role("row", name="Corrected lines")).to_contain_text("25.0 %")
    click(staff, "link", "Quality")
    click(staff, "link", "New task")
    staff.fill("[name=title]", "Winter")
    staff.check("[name=lecture]")
    staff.fill("[name=lines]", "1")
    click(staff, "button", "Create the task")

    volunteer = visit(staff.inner_text("code"), NARROWEST)
    check(volunteer)
    expect(volunteer.get_by_role("button", name="Next")).to_be_disabled()
    volunteer.get_by_role("slider").press("End")
    click(volunteer, "button", "Next")
    expect(volunteer.get_by_role("status")).to_contain_text("Thank you")
    staff.reload()
    check(staff)
    expect(staff.get_by_role("row", name="Machine")).to_contain_text("100.0")
