from tests.staff.conftest import ada, audimax, browser, campus, course, playwright, server, visit

__all__ = ["ada", "audimax", "browser", "campus", "course", "playwright", "server", "visit"]
