from flask import Flask


def register(app: Flask) -> None:
    """The timetable's pages belong to those who use them: see app/live and app/staff."""
