"""Who may use the routes of the quality feature. A volunteer's only credential is the link."""

from tests.staff.decisions import EVERYBODY, OWN_LECTURER, STAFF, each

ROUTES = {
    **each("quality", "index lecture score new_task create_task task export", STAFF),
    **each("quality", "set_link delete_rater delete_task", STAFF),
    **each("rating_permission", "page choose", OWN_LECTURER),
    **each("rate", "page answer", EVERYBODY),
}
