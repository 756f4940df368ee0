from sqlite_utils import Database, Migrations

from app.core.restore_rules import Table

migrations = Migrations("timetable")

TABLES = {
    "halls": Table("name slug imported_as", as_now="key_hash"),
    "courses": Table(
        "title lang other_langs priority requests imported_as imported_lecturers number", as_now="code access"
    ),
    "imports": Table("file_name hall", rows="as_backed_up"),
    "course_members": Table(as_now="role"),
    "bookings": Table(
        "import_id uid occurrence imported_hall_id imported_start",
        as_now="course_id hall_id starts_at ends_at cancelled substitute_id edited",
    ),
    "notices": Table("hall_id text starts_at ends_at"),
}


@migrations()
def create_timetable(db: Database) -> None:
    db.executescript("""
        CREATE TABLE halls (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            name TEXT NOT NULL UNIQUE COLLATE NOCASE,
            -- The hall's permanent address. It stays when the hall is renamed.
            slug TEXT NOT NULL UNIQUE,
            -- Of the key with which the hall's computer sends audio.
            key_hash TEXT UNIQUE,
            -- The name in timetable files, which still finds the hall after it is renamed.
            imported_as TEXT
        );
        CREATE TABLE courses (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            title TEXT NOT NULL,
            lang TEXT NOT NULL,
            code TEXT NOT NULL UNIQUE,
            access TEXT NOT NULL DEFAULT 'code' CHECK (access IN ('code', 'public', 'campus')),
            auto_start INTEGER NOT NULL DEFAULT 0,
            priority INTEGER NOT NULL DEFAULT 0,
            -- How often students have asked for captions. Nothing else is known of them.
            requests INTEGER NOT NULL DEFAULT 0,
            -- What timetable files say, which still finds the course after it is changed by hand.
            imported_as TEXT,
            imported_lecturers TEXT NOT NULL DEFAULT '',
            number TEXT NOT NULL DEFAULT ''
        );
        CREATE TABLE imports (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            file_name TEXT NOT NULL,
            -- For its lectures that named none.
            hall TEXT NOT NULL
        );
        CREATE TABLE course_members (
            course_id INTEGER NOT NULL REFERENCES courses ON DELETE CASCADE,
            user_id INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
            role TEXT NOT NULL CHECK (role IN ('lecturer', 'assistant')),
            PRIMARY KEY (course_id, user_id)
        );
        CREATE INDEX course_members_by_user ON course_members (user_id);
        CREATE TABLE bookings (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            course_id INTEGER NOT NULL REFERENCES courses ON DELETE CASCADE,
            hall_id INTEGER NOT NULL REFERENCES halls ON DELETE CASCADE,
            starts_at INTEGER NOT NULL,
            ends_at INTEGER NOT NULL CHECK (ends_at > starts_at),
            cancelled INTEGER NOT NULL DEFAULT 0,
            substitute_id INTEGER REFERENCES users ON DELETE SET NULL,
            -- Moved or cancelled by hand, which a later import does not undo.
            edited INTEGER NOT NULL DEFAULT 0,
            -- The file that it came from, and what that said.
            import_id INTEGER REFERENCES imports,
            uid TEXT,
            occurrence INTEGER,
            imported_hall_id INTEGER,
            imported_start INTEGER
        );
        CREATE INDEX bookings_by_hall ON bookings (hall_id, ends_at);
        CREATE INDEX bookings_by_course ON bookings (course_id, ends_at);
        CREATE INDEX bookings_by_start ON bookings (starts_at);
        CREATE INDEX bookings_by_substitute ON bookings (substitute_id) WHERE substitute_id IS NOT NULL;
        CREATE TABLE notices (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            -- NULL for the whole campus.
            hall_id INTEGER REFERENCES halls ON DELETE CASCADE,
            text TEXT NOT NULL,
            starts_at INTEGER NOT NULL,
            ends_at INTEGER NOT NULL
        );
    """)


@migrations()
def add_other_languages(db: Database) -> None:
    db.execute("ALTER TABLE courses ADD COLUMN other_langs TEXT NOT NULL DEFAULT ''")
