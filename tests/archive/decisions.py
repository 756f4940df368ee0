from tests.staff.decisions import EVERYBODY, OWN_LECTURER, READERS, each

ROUTES = {
    **each("archive", "course lecture lines audio download", READERS),
    **each("archive", "rename delete", OWN_LECTURER),
    **each("search", "page", EVERYBODY),
    **each("erased", "among", EVERYBODY),
}
