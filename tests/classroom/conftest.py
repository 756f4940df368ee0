from tests.web.conftest import ada, browser, campus, console, course, playwright, server, student, visit

__all__ = ["ada", "browser", "campus", "console", "course", "playwright", "server", "student", "visit"]
