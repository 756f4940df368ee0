from tests.staff.decisions import EVERYBODY, READERS, each

ROUTES = {**each("api", "course lectures lecture subtitles frame", READERS), "api.openapi": EVERYBODY}
