import secrets
import tomllib
from pathlib import Path

import msgspec
from sqlite_utils import Database, Migrations

from app.core.restore_rules import Table

migrations = Migrations("surveys")

TABLES = {
    "surveys": Table("kind title code at_term_end course_id lecture_id", as_now="opens_at closes_at"),
    "survey_questions": Table("survey_id position kind text options section earlier correct retired"),
    "survey_pools": Table("survey_id term_id course_id n counts", rows="as_backed_up"),
    "survey_receipts": Table("expires_at", rows="as_backed_up"),
    "survey_comments": Table("term_id question_id course_id text", rows="as_backed_up"),
}


@migrations()
def create_surveys(db: Database) -> None:
    db.executescript("""
        -- A wording is a JSON object of texts by language.
        CREATE TABLE surveys (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            kind TEXT NOT NULL CHECK (kind IN ('poll', 'questionnaire', 'content')),
            title TEXT NOT NULL,
            code TEXT NOT NULL UNIQUE,
            -- NULL for a draft.
            opens_at REAL,
            closes_at REAL,
            at_term_end INTEGER NOT NULL DEFAULT 0,
            -- Content questions belong to a course, and from the end of its next lecture to that.
            course_id INTEGER REFERENCES courses ON DELETE CASCADE,
            lecture_id INTEGER REFERENCES lectures ON DELETE CASCADE
        );
        CREATE INDEX surveys_by_kind ON surveys (kind);
        CREATE INDEX surveys_by_course ON surveys (course_id);
        CREATE INDEX surveys_by_lecture ON surveys (lecture_id);
        -- What a row asks never changes: an edit retires it and adds another.
        CREATE TABLE survey_questions (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            survey_id INTEGER NOT NULL REFERENCES surveys ON DELETE CASCADE,
            position INTEGER NOT NULL,
            kind TEXT NOT NULL CHECK (kind IN ('scale', 'choice', 'text')),
            text TEXT NOT NULL,
            -- JSON: a wording for each option.
            options TEXT NOT NULL DEFAULT '[]',
            section TEXT NOT NULL DEFAULT '',
            -- The item of the earlier field test that it is compared with.
            earlier TEXT NOT NULL DEFAULT '',
            -- Of a content question, the index of the right option.
            correct INTEGER,
            retired INTEGER NOT NULL DEFAULT 0
        );
        CREATE INDEX survey_questions_by_survey ON survey_questions (survey_id, position);
        -- Answers until they are released. There is no row for a person: only how often each answer
        -- was given, as sorted JSON, which is the same in whatever order they came. No page reads it.
        CREATE TABLE survey_pools (
            survey_id INTEGER NOT NULL REFERENCES surveys ON DELETE CASCADE,
            term_id INTEGER NOT NULL REFERENCES study_terms,
            course_id INTEGER REFERENCES courses ON DELETE CASCADE,
            n INTEGER NOT NULL,
            counts TEXT NOT NULL
        );
        CREATE INDEX survey_pools_by_survey ON survey_pools (survey_id, course_id);
        -- Hashes that make a repeated submission count once. They expire at a midnight.
        CREATE TABLE survey_receipts (digest TEXT PRIMARY KEY, expires_at REAL NOT NULL) WITHOUT ROWID;
        CREATE INDEX survey_receipts_by_expiry ON survey_receipts (expires_at);
        -- Released comments, entered in alphabetical order.
        CREATE TABLE survey_comments (
            term_id INTEGER NOT NULL REFERENCES study_terms,
            question_id INTEGER NOT NULL REFERENCES survey_questions ON DELETE CASCADE,
            course_id INTEGER REFERENCES courses ON DELETE CASCADE,
            text TEXT NOT NULL
        );
        CREATE INDEX survey_comments_by_term ON survey_comments (term_id, course_id);
        CREATE INDEX survey_comments_by_question ON survey_comments (question_id);
    """)


@migrations()
def add_standard_surveys(db: Database) -> None:
    standard = tomllib.loads(Path(__file__).with_name("standard.toml").read_text("utf-8"))

    def wording(texts: list[str]) -> dict[str, str]:
        return dict(zip(standard["languages"], texts, strict=True))

    for kind in ("poll", "questionnaire"):
        survey_id = db.execute(
            "INSERT INTO surveys (kind, title, code, opens_at, at_term_end) VALUES (?, ?, ?, 0, ?)",
            [kind, to_json(wording(standard[kind]["title"])), new_code(), kind == "questionnaire"],
        ).lastrowid
        for position, each in enumerate(standard[kind]["questions"]):
            db.execute(
                """INSERT INTO survey_questions (survey_id, position, kind, text, options, section, earlier)
                   VALUES (?, ?, ?, ?, ?, ?, ?)""",
                [
                    *(survey_id, position, each.get("kind", "choice" if "options" in each else "scale")),
                    to_json(wording(each["text"])),
                    to_json([wording(option) for option in each.get("options", [])]),
                    *(each.get("section", ""), each.get("earlier", "")),
                ],
            )


def to_json(value: object) -> str:
    return msgspec.json.encode(value).decode()


def new_code() -> str:
    return secrets.token_hex(6)
