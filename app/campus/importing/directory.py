"""Finds the halls, courses and lecturers that a file names, and creates those that are new.

Until `save`, what is new has a negative id.
"""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field

from sqlite_utils import Database

from app.campus import courses, halls
from app.campus.accounts import users
from app.campus.importing.entries import Entry, folded
from app.core.database import update


@dataclass(eq=False)
class FileCourse:
    title: str
    number: str
    lang: str | None
    lecturers: set[str] = field(default_factory=set)
    """Addresses."""
    id: int = 0
    known_lecturers: set[str] = field(default_factory=set)
    """Those that an earlier file named. If staff have removed one since, that holds."""
    adopted: bool = False
    """It was made by hand, and gets its first lectures from a file."""


class Directory:
    def __init__(self, db: Database, entries: list[Entry]) -> None:
        self._db = db
        rows = db.execute("SELECT id, name, imported_as FROM halls").fetchall()
        self.hall_names: dict[int, str] = {hall_id: name for hall_id, name, _imported in rows}
        self._hall_ids: dict[str, int] = {imported: hall_id for hall_id, _name, imported in rows if imported}
        self._hall_ids |= {folded(name): hall_id for hall_id, name, _imported in rows}
        self._used_halls: dict[int, str] = {}
        self._addresses: defaultdict[str, set[str]] = defaultdict(set)
        self._accounts: dict[str, int] = {}
        for user_id, email, name in db.execute("SELECT id, email, name FROM users").fetchall():
            self._accounts[email.lower()] = user_id
            self._addresses[folded(name)].add(email.lower())
        self.unknown_names: dict[str, None] = {}
        taking_place = [entry for entry in entries if not entry.cancelled]
        for name in dict.fromkeys(entry.hall for entry in taking_place):
            hall_id = self._hall_ids.setdefault(folded(name), -len(self._used_halls) - 1)
            self._used_halls[hall_id] = folded(name)
            self.hall_names.setdefault(hall_id, name)
        self._courses = self._group(taking_place)
        self.courses = list(dict.fromkeys(self._courses.values()))
        self._find_courses()

    def hall_id(self, entry: Entry) -> int:
        return self._hall_ids.get(folded(entry.hall), 0)

    def course(self, entry: Entry) -> FileCourse:
        return self._courses[entry.title, entry.number, entry.lecturers]

    @property
    def new_halls(self) -> list[str]:
        return [name for hall_id, name in self.hall_names.items() if hall_id < 0]

    @property
    def new_accounts(self) -> list[str]:
        named = {email for course in self.courses for email in course.lecturers - course.known_lecturers}
        return sorted(named - self._accounts.keys())

    def save(self, lang: str, step: Callable[[], None]) -> tuple[dict[int, int], dict[int, int]]:
        """The true ids of new halls, and those of new courses."""
        db, hall_ids, course_ids = self._db, {}, {}
        for email in self.new_accounts:
            step()
            self._accounts[email] = users.create_user(db, email, email, "lecturer").id
        for hall_id, imported_as in self._used_halls.items():
            step()
            if hall_id < 0:
                hall_ids[hall_id] = halls.create_hall(db, self.hall_names[hall_id]).id
            update(db, "halls", hall_ids.get(hall_id, hall_id), imported_as=imported_as)
        for course in self.courses:
            step()
            course_id = course.id
            if course_id < 0:
                course_id = course_ids[course.id] = courses.create_course(
                    db, course.title, course.lang or lang
                ).id
            for email in course.lecturers - course.known_lecturers:
                courses.add_member(db, course_id, self._accounts[email], "lecturer")
            named = " ".join(sorted(course.lecturers | course.known_lecturers))
            update(
                db,
                "courses",
                course_id,
                imported_as=folded(course.title),
                imported_lecturers=named,
                number=course.number,
            )
        return hall_ids, course_ids

    def _address(self, lecturer: str) -> str | None:
        if "@" in lecturer:
            return lecturer.lower()
        if len(addresses := self._addresses[folded(lecturer)]) == 1:
            return next(iter(addresses))
        self.unknown_names[lecturer] = None
        return None

    def _group(self, entries: list[Entry]) -> dict[tuple[str, str, tuple[str, ...]], FileCourse]:
        """One title is one course, unless its numbers differ or, without numbers, its lecturers do."""
        kinds = {(entry.title, entry.number, entry.lecturers): entry.lang for entry in entries}
        by_title: defaultdict[tuple[str, str], list[FileCourse]] = defaultdict(list)
        grouped = {}
        for kind in sorted(kinds, key=lambda kind: -len(kind[2])):
            title, number, lecturers = kind
            addresses = set(filter(None, map(self._address, lecturers)))
            namesakes = by_title[folded(title), number]
            fitting = (
                each
                for each in namesakes
                if number
                or each.lecturers & addresses
                or (not addresses and (len(namesakes) == 1 or not each.lecturers))
            )
            if (course := next(fitting, None)) is None:
                namesakes.append(course := FileCourse(title, number, kinds[kind]))
            course.lecturers |= addresses
            grouped[kind] = course
        return grouped

    def _find_courses(self) -> None:
        sql = """SELECT id, title, imported_as, number, imported_lecturers,
                 (SELECT group_concat(lower(email), ' ') FROM course_members m
                  JOIN users u ON u.id = m.user_id
                  WHERE m.course_id = c.id AND m.role = 'lecturer') AS members
                 FROM courses c ORDER BY imported_as IS NULL, id"""
        by_title = defaultdict(list)
        for row in self._db.query(sql):
            row["people"] = {*row["imported_lecturers"].split(), *(row["members"] or "").split()}
            for title in {row["imported_as"], folded(row["title"])}:
                by_title[title].append(row)
        taken: set[int] = set()
        for place, course in enumerate(sorted(self.courses, key=lambda each: not each.lecturers), 1):
            fits = [
                (fit, -order, row)
                for order, row in enumerate(by_title[folded(course.title)])
                if row["id"] not in taken and (fit := _fit(course, row["number"], row["people"]))
            ]
            course.id = -place
            if fits:
                row = max(fits)[2]
                course.id, course.number = row["id"], course.number or row["number"]
                course.known_lecturers = set(row["imported_lecturers"].split())
                course.adopted = row["imported_as"] is None
                taken.add(course.id)


def _fit(course: FileCourse, number: str, people: set[str]) -> int:
    """How surely a stored course of the same title is this one. Somebody else's is not."""
    if course.number and number:
        return 4 * (course.number == number)
    if course.lecturers and people:
        return 3 * bool(course.lecturers & people)
    return 2 if course.lecturers == people else 1
