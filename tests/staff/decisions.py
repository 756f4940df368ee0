"""Who may use each route and socket event. test_roles.py fails for one that is missing here.

All of it is about one course that is open to those with its code, and one booking of that course,
which has a substitute. `colleague` teaches another course, `campus_member` is a student who has
signed in but lacks the code, and `disabled` was the course's lecturer and still holds a cookie.
"""

ADMINISTRATOR = {"administrator"}
STAFF = ADMINISTRATOR | {"analyst"}
OWN_LECTURER = ADMINISTRATOR | {"lecturer"}
SPEAKERS = OWN_LECTURER | {"substitute"}
TEAM = SPEAKERS | {"assistant"}
TEACHERS = TEAM | {"colleague"}
ACCOUNTS = TEACHERS | STAFF
READERS = TEAM | {"student"}
HALL_COMPUTER = {"hall_computer"}
EVERYBODY = ACCOUNTS | READERS | HALL_COMPUTER | {"visitor", "campus_member", "disabled"}


def each(blueprint, views, allowed):
    return {f"{blueprint}.{view}": allowed for view in views.split()}


# By endpoint, for all its methods.
ROUTES = {
    "static": EVERYBODY,
    "healthz": EVERYBODY,
    **each("pages", "choose_locale", EVERYBODY),
    **each("texts", "privacy imprint", EVERYBODY),
    **each("accounts", "setup sign_in sign_out choose_password", EVERYBODY),
    **each("accounts", "account change_password sign_out_elsewhere", ACCOUNTS),
    **each("oidc", "start finish", EVERYBODY),
    **each("read", "front hall poster week ask_for_captions join forget", EVERYBODY),
    **each("read", "course", READERS),
    **each("terms", "listing for_highlighting suggestion", READERS),
    **each("teach", "home create_course", TEACHERS),
    **each("teach", "consents withdraw", ACCOUNTS),  # who has spoken once can always withdraw
    **each("teach", "console show_code", TEAM),
    **each("teach", "course save_course renew_code add_assistant remove_assistant enable_term", OWN_LECTURER),
    **each("teach", "booking move_booking cancel_booking name_substitute", OWN_LECTURER),
    **each("teach", "enable_booking", {"substitute"}),
    **each("glossary", "page add edit remove choose_starter upload import_table export", TEAM),
    **each("proposals", "page approve", TEAM),
    **each("languages", "overview", TEACHERS),
    **each("language_requests", "listing", EVERYBODY),
    **each("language_requests", "ask", READERS),
    **each("staff", "overview", STAFF),
    **each("staff_halls", "index create show rename issue_key after_key revoke_key delete", ADMINISTRATOR),
    **each("staff_courses", "index create show set_priority add_lecturer remove_member", ADMINISTRATOR),
    **each("staff_courses", "book delete", ADMINISTRATOR),
    **each("staff_people", "index create show save issue_link after_link unlink delete", ADMINISTRATOR),
    **each("staff_notices", "index create delete", ADMINISTRATOR),
    **each("staff_texts", "index save", ADMINISTRATOR),
    **each("staff_timetable", "day upload_form preview confirm", ADMINISTRATOR),
}

# By namespace and event. Each is sent during the lecturer's own lecture, except for `start`.
EVENTS = {
    **each("/read", "connect follow history", READERS),
    **each("/hall", "connect ready checked", HALL_COMPUTER),
    **each("/hall", "audio", set()),  # the lecture takes its sound from the lecturer's browser
    **each("/console", "connect ready pause resume stop language add_language", TEAM),
    **each("/console", "start", SPEAKERS),
    **each("/console", "claim audio", {"lecturer"}),
    **each("/console", "extend", set()),  # only a hall's microphone has an end to put off
}
