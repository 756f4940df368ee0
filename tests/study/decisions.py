from tests.staff.decisions import EVERYBODY, OWN_LECTURER, READERS, STAFF, each

ROUTES = {
    **each("counting", "explanation choose", EVERYBODY),
    **each("counting", "heartbeat", READERS),
    **each("answering", "questionnaire", EVERYBODY),
    **each("answering", "poll answer_poll", READERS),
    **each("content", "page remove", OWN_LECTURER),
    **each("evaluation", "overview report table export_table export_all lecture", STAFF),
    **each("evaluation", "list_terms save_term delete_term", STAFF),
    **each(
        "surveys", "index create edit schedule close delete preview poster question move_up remove", STAFF
    ),
}
