"""An administrator's first day, in Chromium, with axe on every page on the way."""

from datetime import date, timedelta

from playwright.sync_api import expect

from app.campus.accounts import users
from tests.live.test_accessibility import NARROWEST, check
from tests.support.harness import PASSWORD, PASSWORD_HASH


def test_from_a_timetable_file_to_a_lecturer_with_a_course(visit, server, tmp_path):
    with server.database() as db:
        users.create_user(db, "admin@example.edu", "Admin", "administrator", PASSWORD_HASH)
    day, file = date.today() + timedelta(2), tmp_path / "Wintersemester.csv"
    rows = [
        f"Wahrscheinlichkeitstheorie;Hörsaal 1;{day};10-12;grace@example.edu",
        f"Botanik;Hörsaal 1;{day};11-13;",
    ]
    file.write_text("\n".join(["Titel;Raum;Datum;Zeit;Dozent", *rows]), "cp1252")
    page = visit(None, NARROWEST, color_scheme="dark")
    server.sign_in(page, "admin@example.edu")

    def click(role, name):
        with page.expect_navigation():
            page.get_by_role(role, name=name, exact=True).click()
        check(page)

    click("link", "Staff")
    click("link", "Import a timetable")
    page.set_input_files("[name=file]", file)
    click("button", "Show the preview")
    expect(page.get_by_role("region", name="Clashes")).to_contain_text("Botanik")
    click("button", "Import now")
    click("link", "Botanik")
    click("link", "Courses")
    click("link", "Halls")
    click("link", "Hörsaal 1")
    click("button", "Create a key")
    click("link", "Notices")
    page.fill("[name=text]", "The microphone is being replaced.")
    click("button", "Publish")
    for link in (
        "Legal texts",
        "Privacy notice",
        "Imprint",
        "Account",
        "Staff",
        "People",
        "grace@example.edu",
    ):
        click("link", link)
    click("button", "Create a link for a new password")

    page = visit(page.inner_text("#link"))
    check(page)
    page.fill("[name=password]", PASSWORD)
    click("button", "Save and sign in")
    expect(page.locator("main")).to_contain_text("Wahrscheinlichkeitstheorie")
    expect(page.locator("main")).not_to_contain_text("Botanik")
