from tests.web.conftest import ada, campus, console, course, student

__all__ = ["ada", "campus", "console", "course", "student"]
