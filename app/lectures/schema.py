from sqlite_utils import Database, Migrations

from app.core.restore_rules import Table

migrations = Migrations("live")
search_migrations = Migrations("archive")

TABLES = {
    "lectures": Table(
        "course_id hall_id booking_id user_id lang state started_at ended_at sender take "
        "stops_at booked_until title origin transcribed version",
        as_now="keep_text keep_audio",
    ),
    "consents": Table(
        "user_id course_id purpose lecture_id booking_id given_at",
        as_now="valid_until replaced_at withdrawn_at",
    ),
    "consent_exceptions": Table(rows="as_now"),
    "kept_lines": Table(
        "lecture_id id lang source text start end mark revision machine cut version words",
        rows="as_backed_up",
    ),
    "search_words": Table("lines", rows="as_backed_up"),
    "automatic_starts": Table(),
    "held_bookings": Table(as_now="ended_at", rows="as_now"),
    "cuts": Table("lecture_id first_line last_line start_s end_s cut_at"),
}


@migrations()
def create_lectures(db: Database) -> None:
    db.executescript("""
        CREATE TABLE lectures (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            course_id INTEGER NOT NULL REFERENCES courses ON DELETE CASCADE,
            hall_id INTEGER REFERENCES halls ON DELETE SET NULL,
            booking_id INTEGER REFERENCES bookings ON DELETE SET NULL,
            -- Who speaks, and so whose consent covers it.
            user_id INTEGER REFERENCES users ON DELETE SET NULL,
            lang TEXT NOT NULL,
            state TEXT NOT NULL CHECK (state IN ('live', 'paused', 'ended')),
            keep_text INTEGER NOT NULL,
            keep_audio INTEGER NOT NULL,
            started_at REAL NOT NULL,
            ended_at REAL,
            -- 'hall' for the hall's own computer, else the name that a browser gave itself.
            sender TEXT NOT NULL,
            -- Counts the pauses and changes of sender.
            take INTEGER NOT NULL DEFAULT 0,
            -- When the hall's microphone is switched off.
            stops_at REAL,
            title TEXT NOT NULL DEFAULT '',
            origin TEXT NOT NULL DEFAULT 'live' CHECK (origin IN ('live', 'upload')),
            -- 0 while an upload's text is still growing.
            transcribed INTEGER NOT NULL DEFAULT 1,
            -- Counts the changes to its kept lines, so that an open page can ask for what is new.
            version INTEGER NOT NULL DEFAULT 0,
            UNIQUE (course_id, id)
        );
        CREATE INDEX lectures_by_course ON lectures (course_id, started_at);
        CREATE INDEX lectures_by_booking ON lectures (booking_id);
        CREATE INDEX lectures_by_hall ON lectures (hall_id);
        CREATE INDEX lectures_running ON lectures (state) WHERE state != 'ended';
        -- One row a purpose. It covers one lecture, one booking, or else the course until valid_until.
        CREATE TABLE consents (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            user_id INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
            course_id INTEGER NOT NULL REFERENCES courses ON DELETE CASCADE,
            purpose TEXT NOT NULL CHECK (purpose IN ('captions', 'text', 'audio')),
            lecture_id INTEGER REFERENCES lectures ON DELETE CASCADE,
            booking_id INTEGER REFERENCES bookings ON DELETE CASCADE,
            valid_until REAL,
            given_at REAL NOT NULL,
            -- Later choices for the same scope took its place. What it covered until then stays.
            replaced_at REAL,
            withdrawn_at REAL
        );
        CREATE INDEX consents_by_course ON consents (course_id, user_id);
        CREATE INDEX consents_by_booking ON consents (booking_id);
        CREATE INDEX consents_by_lecture ON consents (lecture_id);
        -- Bookings that a speaker has taken out of their consent for the term.
        CREATE TABLE consent_exceptions (
            booking_id INTEGER NOT NULL REFERENCES bookings ON DELETE CASCADE,
            user_id INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
            PRIMARY KEY (booking_id, user_id)
        );
        -- The final lines of lectures whose text is kept.
        CREATE TABLE kept_lines (
            lecture_id INTEGER NOT NULL REFERENCES lectures ON DELETE CASCADE,
            id INTEGER NOT NULL,
            lang TEXT NOT NULL,
            -- On a translation, the language that was spoken.
            source TEXT,
            text TEXT NOT NULL,
            start REAL NOT NULL,
            end REAL NOT NULL,
            mark TEXT,
            revision INTEGER NOT NULL,
            -- What the machine wrote, if a person has corrected it.
            machine TEXT,
            -- A line that was cut stays as an empty row, so that nothing can bring it back.
            cut INTEGER NOT NULL,
            -- The lecture's version when this row last changed.
            version INTEGER NOT NULL,
            -- JSON: [text, start, end, probability] for each of the machine's words in a source line.
            words TEXT NOT NULL,
            UNIQUE (lecture_id, id, lang)
        );
    """)


@search_migrations()
def create_search_index(db: Database) -> None:
    db.executescript("""
        CREATE TABLE search_words (
            course_id INTEGER NOT NULL,
            word TEXT NOT NULL,
            lecture_id INTEGER NOT NULL,
            -- MessagePack: the ids of the lines that have the word in any language.
            lines BLOB NOT NULL,
            PRIMARY KEY (course_id, word, lecture_id),
            FOREIGN KEY (course_id, lecture_id) REFERENCES lectures (course_id, id) ON DELETE CASCADE
        ) WITHOUT ROWID;
    """)


@migrations()
def make_automatic_start_personal(db: Database) -> None:
    db.executescript("""
        -- The speakers who let the hall's microphone start without them.
        CREATE TABLE automatic_starts (
            course_id INTEGER NOT NULL REFERENCES courses ON DELETE CASCADE,
            user_id INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
            PRIMARY KEY (course_id, user_id)
        );
        INSERT INTO automatic_starts SELECT c.id, m.user_id
            FROM courses c JOIN course_members m ON m.course_id = c.id
            WHERE c.auto_start AND m.role = 'lecturer';
        ALTER TABLE courses DROP COLUMN auto_start;
        CREATE INDEX lectures_unfinished ON lectures (id) WHERE state != 'ended' OR NOT transcribed;
    """)


@migrations()
def remember_held_bookings(db: Database) -> None:
    db.executescript("""
        -- When a lecture of its course last ended in it. That outlasts the lecture's erasure, and a restore.
        CREATE TABLE held_bookings (
            booking_id INTEGER PRIMARY KEY REFERENCES bookings ON DELETE CASCADE,
            ended_at REAL NOT NULL
        );
        INSERT INTO held_bookings SELECT booking_id, max(ended_at) FROM lectures
            WHERE booking_id IS NOT NULL AND ended_at IS NOT NULL GROUP BY booking_id;
        -- The end of its booking, as it was when `stops_at` was set.
        ALTER TABLE lectures ADD COLUMN booked_until INTEGER;
        UPDATE lectures SET booked_until = (SELECT ends_at FROM bookings WHERE id = booking_id)
            WHERE state != 'ended';
    """)
