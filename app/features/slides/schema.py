from sqlite_utils import Database, Migrations

from app.core.restore_rules import Table

migrations = Migrations("slides")

TABLES = {
    "decks": Table("course_id name lang pages ratio uploaded_at"),
    "slide_pages": Table("text"),
    "slide_plans": Table("deck_id booking_id", rows="as_backed_up"),
    "slide_turns": Table("lecture_id deck_id at page by_speech", as_now="taken_out"),
}


@migrations()
def create_slides(db: Database) -> None:
    db.executescript("""
        CREATE TABLE decks (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            course_id INTEGER NOT NULL REFERENCES courses ON DELETE CASCADE,
            name TEXT NOT NULL,
            lang TEXT NOT NULL,
            pages INTEGER NOT NULL,
            ratio REAL NOT NULL,
            uploaded_at REAL NOT NULL
        );
        CREATE INDEX decks_by_course ON decks (course_id);
        -- Each page's text in the deck's language, and in those that it was translated into.
        CREATE TABLE slide_pages (
            deck_id INTEGER NOT NULL REFERENCES decks ON DELETE CASCADE,
            lang TEXT NOT NULL,
            page INTEGER NOT NULL,
            text TEXT NOT NULL,
            PRIMARY KEY (deck_id, lang, page)
        );
        -- The deck for a lecture that has not begun: a booked one, or else whichever starts next.
        CREATE TABLE slide_plans (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            deck_id INTEGER NOT NULL REFERENCES decks ON DELETE CASCADE,
            booking_id INTEGER UNIQUE REFERENCES bookings ON DELETE CASCADE
        );
        CREATE INDEX slide_plans_by_deck ON slide_plans (deck_id);
        -- What people did. Pages that were found from the speech derive from its text, and are not stored.
        CREATE TABLE slide_turns (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            lecture_id INTEGER NOT NULL REFERENCES lectures ON DELETE CASCADE,
            deck_id INTEGER NOT NULL REFERENCES decks ON DELETE CASCADE,
            -- Seconds of the lecture's audio.
            at REAL NOT NULL,
            page INTEGER NOT NULL,
            -- From here to the next row, the deck follows the speech.
            by_speech INTEGER NOT NULL
        );
        CREATE INDEX slide_turns_by_lecture ON slide_turns (lecture_id);
        CREATE INDEX slide_turns_by_deck ON slide_turns (deck_id, lecture_id);
    """)


@migrations()
def keep_turns_of_decks_taken_out(db: Database) -> None:
    db.execute("ALTER TABLE slide_turns ADD COLUMN taken_out INTEGER NOT NULL DEFAULT 0")
