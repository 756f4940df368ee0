from tests.staff.decisions import READERS, TEAM, each

ROUTES = {
    **each("slides", "showing of_lecture picture text", READERS),
    **each("decks", "page upload show take_out delete present turn state", TEAM),
}
