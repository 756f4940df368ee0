from tests.web.conftest import ada, browser, campus, course, playwright, server, student, visit

__all__ = ["ada", "browser", "campus", "course", "playwright", "server", "student", "visit"]
