"""Who may use each route. The lecture is not the substitute's own, which test_corrections.py covers."""

from tests.staff.decisions import EVERYBODY, OWN_LECTURER, READERS, TEAM, each

ROUTES = {
    **each("edit", "lectures waiting", TEAM),
    **each("edit", "editor lines save dismiss add_term", OWN_LECTURER | {"assistant"}),
    **each("edit", "cut close decline", OWN_LECTURER),
    **each("lines", "flag edits", READERS),
    **each("lines", "notes", EVERYBODY),
    **each("cut_requests", "find new receipt", EVERYBODY),
}
