"""Courses, their join codes and the people who teach them."""

import re
import secrets
from collections.abc import Iterable
from typing import Literal

from msgspec import Struct
from sqlite_utils import Database

from app.core.database import fetch_all, fetch_one, insert, update
from app.core.i18n import _
from app.core.typed import typed_line
from engine.languages import expected_with, language_code

Access = Literal["code", "public", "campus"]
MemberRole = Literal["lecturer", "assistant"]

CODE_ALPHABET = "23456789ABCDEFGHJKMNPQRSTVWXYZ"  # nothing that is mistaken for something else
CODE_LENGTH = 8


class Course(Struct, frozen=True):
    id: int
    title: str
    lang: str
    code: str
    access: Access = "code"
    priority: bool = False
    requests: int = 0
    number: str = ""
    other_langs: str = ""
    """What else is spoken in it, separated by spaces."""

    @property
    def expected(self) -> tuple[str, ...]:
        """The languages that its captions follow."""
        return expected_with(self.lang, *self.other_langs.split())

    @property
    def shown_code(self) -> str:
        return f"{self.code[:4]}-{self.code[4:]}"


class Member(Struct, frozen=True):
    user_id: int
    name: str
    email: str
    role: MemberRole


def get_course(db: Database, course_id: int) -> Course | None:
    return fetch_one(db, Course, "SELECT * FROM courses WHERE id = ?", [course_id])


def course_by_code(db: Database, typed: str) -> Course | None:
    return fetch_one(db, Course, "SELECT * FROM courses WHERE code = ?", [plain_code(typed)])


def plain_code(typed: str) -> str:
    return re.sub(r"\W", "", typed).upper()


def courses_of(db: Database, user_id: int) -> list[Course]:
    sql = """SELECT c.* FROM courses c JOIN course_members m ON m.course_id = c.id
             WHERE m.user_id = ? ORDER BY title"""
    return fetch_all(db, Course, sql, [user_id])


def spoken_languages(db: Database) -> list[str]:
    """Of all courses, the commonest first."""
    rows = db.execute("SELECT lang, other_langs FROM courses GROUP BY 1, 2 ORDER BY count(*) DESC, 1, 2")
    return list(
        dict.fromkeys(each for lang, others in rows for each in (lang, *expected_with(*others.split())))
    )


def create_course(db: Database, title: str, lang: str, lecturer_id: int | None = None) -> Course:
    title, lang, code = typed_line(title, _("Title")), language_code(lang), _unused_code(db)
    with db.atomic():
        course = Course(insert(db, "courses", title=title, lang=lang, code=code), title, lang, code)
        if lecturer_id is not None:
            add_member(db, course.id, lecturer_id, "lecturer")
    return course


def change_course(db: Database, course_id: int, title: str, lang: str, access: Access) -> None:
    update(db, "courses", course_id, title=typed_line(title, _("Title")), lang=lang, access=access)


def set_other_languages(db: Database, course_id: int, langs: Iterable[str]) -> None:
    update(db, "courses", course_id, other_langs=" ".join(sorted(set(langs) - {"en"})))


def set_priority(db: Database, course_id: int, priority: bool) -> None:
    update(db, "courses", course_id, priority=priority)


def delete_course(db: Database, course_id: int) -> None:
    """Its lectures must be erased first."""
    db.execute("DELETE FROM courses WHERE id = ?", [course_id])


def renew_code(db: Database, course_id: int) -> None:
    update(db, "courses", course_id, code=_unused_code(db))


def count_request(db: Database, course_id: int) -> None:
    db.execute("UPDATE courses SET requests = requests + 1 WHERE id = ?", [course_id])


def members(db: Database, course_id: int) -> list[Member]:
    sql = """SELECT m.user_id, u.name, u.email, m.role FROM course_members m JOIN users u ON u.id = m.user_id
             WHERE m.course_id = ? ORDER BY m.role DESC, u.name"""
    return fetch_all(db, Member, sql, [course_id])


def member_role(db: Database, course_id: int, user_id: int) -> MemberRole | None:
    return next((member.role for member in members(db, course_id) if member.user_id == user_id), None)


def add_member(db: Database, course_id: int, user_id: int, role: MemberRole) -> None:
    db.execute("INSERT OR REPLACE INTO course_members VALUES (?, ?, ?)", [course_id, user_id, role])


def remove_member(db: Database, course_id: int, user_id: int) -> None:
    db.execute("DELETE FROM course_members WHERE course_id = ? AND user_id = ?", [course_id, user_id])


def _unused_code(db: Database) -> str:
    while course_by_code(db, code := "".join(secrets.choice(CODE_ALPHABET) for _i in range(CODE_LENGTH))):
        pass
    return code
