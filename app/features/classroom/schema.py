from sqlite_utils import Database, Migrations

from app.core.database import scrub
from app.core.restore_rules import Table
from app.features.classroom.messages import language_of

migrations = Migrations("classroom")

TABLES = {
    "lost_taps": Table("lecture_id at"),
    "chats": Table(as_now="mode"),
    "chat_messages": Table(
        "course_id parent_id author lang text question answered votes sent_at", as_now="state"
    ),
    "chat_votes": Table(),
}


@migrations()
def create_classroom(db: Database) -> None:
    db.executescript("""
        -- No text is stored with a tap: a passage is looked up in the lecture, if that still has it.
        CREATE TABLE lost_taps (
            lecture_id INTEGER NOT NULL REFERENCES lectures ON DELETE CASCADE,
            -- Seconds of the lecture's audio.
            at INTEGER NOT NULL
        );
        CREATE INDEX lost_taps_by_lecture ON lost_taps (lecture_id, at);
        -- A course with no row has its chat off.
        CREATE TABLE chats (
            course_id INTEGER PRIMARY KEY REFERENCES courses ON DELETE CASCADE,
            mode TEXT NOT NULL CHECK (mode IN ('off', 'approve', 'open'))
        );
        CREATE TABLE chat_messages (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            course_id INTEGER NOT NULL REFERENCES courses ON DELETE CASCADE,
            -- The message that this one replies to, which is no reply itself.
            parent_id INTEGER REFERENCES chat_messages ON DELETE CASCADE,
            author TEXT NOT NULL CHECK (author IN ('student', 'lecturer', 'assistant')),
            lang TEXT NOT NULL,
            text TEXT NOT NULL,
            -- A JSON object, by language.
            translations TEXT NOT NULL DEFAULT '{}',
            state TEXT NOT NULL CHECK (state IN ('waiting', 'shown', 'hidden')),
            question INTEGER NOT NULL,
            answered INTEGER NOT NULL DEFAULT 0,
            votes INTEGER NOT NULL DEFAULT 0,
            -- To the minute.
            sent_at INTEGER NOT NULL
        );
        CREATE INDEX chat_messages_by_course ON chat_messages (course_id, parent_id);
        CREATE INDEX chat_messages_by_parent ON chat_messages (parent_id) WHERE parent_id IS NOT NULL;
        CREATE INDEX chat_messages_by_time ON chat_messages (sent_at);
        CREATE TABLE chat_votes (
            message_id INTEGER NOT NULL REFERENCES chat_messages ON DELETE CASCADE,
            -- Another value for each message, so that nobody's votes can be put together.
            voter TEXT NOT NULL,
            PRIMARY KEY (message_id, voter)
        ) WITHOUT ROWID;
    """)


@migrations()
def forget_authors_languages(db: Database) -> None:
    """A message was filed under the language that its author read in, and translated into that too."""
    sql = "SELECT m.id, m.text, c.lang FROM chat_messages m JOIN courses c ON c.id = m.course_id"
    found = [(language_of(text, lang), message_id) for message_id, text, lang in db.execute(sql)]
    with db.atomic():
        db.conn.executemany("UPDATE chat_messages SET lang = ? WHERE id = ?", found)
        db.execute("ALTER TABLE chat_messages DROP COLUMN translations")
    if found:
        scrub(db)


@migrations()
def index_waiting_messages(db: Database) -> None:
    db.execute("CREATE INDEX chat_messages_waiting ON chat_messages (course_id) WHERE state = 'waiting'")
