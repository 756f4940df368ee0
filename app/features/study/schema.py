from sqlite_utils import Database, Migrations

from app.core.restore_rules import Table

migrations = Migrations("study")

TABLES = {
    "study_terms": Table("name starts_on ends_on", rows="as_backed_up"),
    "study_additions": Table("term_id batch", rows="as_backed_up"),
    "study_closed": Table("until", rows="as_backed_up"),
    "lecture_records": Table("term_id conditions peak curve"),
    "waiting_visits": Table("term_id week course_id cells", rows="as_backed_up"),
    "waiting_archive_use": Table("term_id week course_id use format n", rows="as_backed_up"),
    "study_totals": Table("course_id n total squares hidden", rows="as_backed_up"),
}


@migrations()
def create_study(db: Database) -> None:
    db.executescript("""
        -- Days are ISO dates in the campus's time zone. A break counts towards the term before it.
        CREATE TABLE study_terms (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            -- Empty for a term that is named by its months.
            name TEXT NOT NULL DEFAULT '',
            starts_on TEXT NOT NULL UNIQUE,
            ends_on TEXT NOT NULL
        );
        -- One row: the day before which everything has been closed.
        CREATE TABLE study_closed (until TEXT NOT NULL);
        CREATE TABLE lecture_records (
            lecture_id INTEGER PRIMARY KEY REFERENCES lectures ON DELETE CASCADE,
            term_id INTEGER NOT NULL REFERENCES study_terms,
            -- JSON: version, models, fallbacks and outages.
            conditions TEXT NOT NULL,
            -- NULL under five.
            peak INTEGER,
            -- JSON: the readers in each five minutes, rounded down to a multiple of five.
            curve TEXT NOT NULL
        );
        CREATE INDEX lecture_records_by_term ON lecture_records (term_id);
        -- A lecture's visits, counted by kind, until their week closes. No page reads this or the next.
        CREATE TABLE waiting_visits (
            term_id INTEGER NOT NULL REFERENCES study_terms,
            week TEXT NOT NULL,
            course_id INTEGER NOT NULL REFERENCES courses ON DELETE CASCADE,
            cells TEXT NOT NULL
        );
        CREATE TABLE waiting_archive_use (
            term_id INTEGER NOT NULL REFERENCES study_terms,
            week TEXT NOT NULL,
            course_id INTEGER REFERENCES courses ON DELETE CASCADE,
            use TEXT NOT NULL,
            format TEXT,
            n INTEGER NOT NULL
        );
        -- All that staff can see of visits and answers: sums of blocks of at least five.
        CREATE TABLE study_totals (
            term_id INTEGER NOT NULL REFERENCES study_terms,
            -- '' for the campus, or such as 'hall:3'.
            scope TEXT NOT NULL,
            -- What the scope is broken down by; '' for not at all.
            dimension TEXT NOT NULL,
            value NOT NULL,
            topic TEXT NOT NULL,
            -- 'native', 'other', or '' where that is withheld or does not apply.
            speakers TEXT NOT NULL,
            -- Set on rows about one course, so that they go with it.
            course_id INTEGER REFERENCES courses ON DELETE CASCADE,
            n INTEGER NOT NULL,
            total REAL NOT NULL,
            squares REAL NOT NULL,
            hidden REAL NOT NULL,
            PRIMARY KEY (term_id, scope, dimension, value, topic, speakers)
        ) WITHOUT ROWID;
        CREATE INDEX study_totals_by_course ON study_totals (course_id) WHERE course_id IS NOT NULL;
    """)


@migrations()
def create_additions(db: Database) -> None:
    db.executescript("""
        -- Released blocks on their way into study_totals, which takes them a batch at a time.
        CREATE TABLE study_additions (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            term_id INTEGER NOT NULL REFERENCES study_terms,
            -- Compressed JSON: rows of study_totals.
            batch BLOB NOT NULL
        );
    """)
