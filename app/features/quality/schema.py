from sqlite_utils import Database, Migrations

from app.core.restore_rules import Table

migrations = Migrations("quality")

TABLES = {
    "lecture_scores": Table("version scored_at tracks", rows="as_backed_up"),
    "rating_permissions": Table("given_at"),
    "rating_tasks": Table("title kind lang systems created_at", as_now="token"),
    "rating_items": Table("task_id lecture_id line source_lang source system text other"),
    "raters": Table("task_id key number"),
    "ratings": Table("answers"),
}


@migrations()
def create_scores_and_rating_tasks(db: Database) -> None:
    db.executescript("""
        CREATE INDEX kept_lines_corrected ON kept_lines (lecture_id) WHERE machine IS NOT NULL;
        CREATE TABLE lecture_scores (
            lecture_id INTEGER PRIMARY KEY REFERENCES lectures ON DELETE CASCADE,
            -- The lecture's version that was scored.
            version INTEGER NOT NULL,
            scored_at REAL NOT NULL,
            -- JSON: counts and rates for each language, and no text.
            tracks TEXT NOT NULL
        );
        -- Lectures whose speaker lets staff and volunteers read lines in rating tasks.
        CREATE TABLE rating_permissions (
            lecture_id INTEGER PRIMARY KEY REFERENCES lectures ON DELETE CASCADE,
            given_at REAL NOT NULL
        );
        CREATE TABLE rating_tasks (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            title TEXT NOT NULL,
            kind TEXT NOT NULL CHECK (kind IN ('direct', 'scales', 'pairwise')),
            lang TEXT NOT NULL,
            -- JSON: the names of the one or two systems, or [] for the machine and its correction.
            systems TEXT NOT NULL,
            -- The secret in the volunteers' link; NULL while the task is closed.
            token TEXT UNIQUE,
            created_at REAL NOT NULL
        );
        -- In the order in which volunteers get them.
        CREATE TABLE rating_items (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            task_id INTEGER NOT NULL REFERENCES rating_tasks ON DELETE CASCADE,
            -- NULL for a line from a file.
            lecture_id INTEGER REFERENCES rating_permissions ON DELETE CASCADE,
            line INTEGER NOT NULL,
            source_lang TEXT NOT NULL,
            source TEXT NOT NULL,
            -- Whose translation `text` is. In a pair, `other` is that of system 1.
            system INTEGER NOT NULL,
            text TEXT NOT NULL,
            other TEXT
        );
        CREATE INDEX rating_items_by_task ON rating_items (task_id);
        CREATE INDEX rating_items_by_line ON rating_items (lecture_id, line);
        CREATE TABLE raters (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            task_id INTEGER NOT NULL REFERENCES rating_tasks ON DELETE CASCADE,
            -- Random, from a cookie that serves this task alone.
            key TEXT NOT NULL,
            number INTEGER NOT NULL,
            UNIQUE (task_id, key)
        );
        CREATE TABLE ratings (
            rater_id INTEGER NOT NULL REFERENCES raters ON DELETE CASCADE,
            item_id INTEGER NOT NULL REFERENCES rating_items ON DELETE CASCADE,
            -- JSON: a number for each question, or {} for a skipped item.
            answers TEXT NOT NULL,
            PRIMARY KEY (rater_id, item_id)
        ) WITHOUT ROWID;
        CREATE INDEX ratings_by_item ON ratings (item_id);

        -- Items are copies. As triggers, these rules take effect with the change itself, whoever makes it.
        -- A correction of the spoken words counts like a cut, since it may be there to remove a name.
        CREATE TRIGGER rating_items_follow_cuts AFTER INSERT ON kept_lines
        WHEN NEW.cut OR NEW.source IS NULL AND NEW.machine IS NOT NULL BEGIN
            DELETE FROM rating_items
            WHERE lecture_id = NEW.lecture_id AND line = NEW.id AND source != NEW.text;
        END;
        CREATE TRIGGER quality_follows_consent AFTER UPDATE OF keep_text ON lectures
        WHEN NOT NEW.keep_text BEGIN
            DELETE FROM rating_permissions WHERE lecture_id = NEW.id;
            DELETE FROM lecture_scores WHERE lecture_id = NEW.id;
        END;
    """)


@migrations()
def drop_triggers(db: Database) -> None:
    """`erasing.py` listens to the lectures' events instead."""
    db.executescript("DROP TRIGGER rating_items_follow_cuts; DROP TRIGGER quality_follows_consent;")
