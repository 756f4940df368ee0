"""The search index: for each course, word and lecture, the lines that have the word.

It is an ordinary table, since FTS5 keeps deleted words in the file until the whole index is merged
(before SQLite 3.42), and a cut must leave none. With the course first in the key, a search reads only
what the reader may see, and a new lecture writes only to its course's pages.
"""

import json
from collections import defaultdict
from collections.abc import Mapping

from msgspec import msgpack
from sqlite_utils import Database

from app.core.context import let_captions_pass
from app.lectures.records import Lecture
from app.lectures.search_words import index_words

WORDS_AT_ONCE = 300
LINE_IDS = msgpack.Decoder(list[int])


def follow(db: Database, lecture: Lecture, before: Mapping[int, str], after: Mapping[int, str]) -> None:
    """Both hold the text of the changed lines by id, with all of a line's languages in one string."""
    toggled = defaultdict(list)
    for line_id, text in after.items():
        for word in index_words(text) ^ index_words(before.get(line_id, "")):
            toggled[word].append(line_id)
    key = [lecture.course_id, lecture.id]
    where = "course_id = ? AND lecture_id = ? AND word IN (SELECT value FROM json_each(?))"
    sql = f"DELETE FROM search_words WHERE {where} RETURNING word, lines"
    for word, lines in db.execute(sql, [*key, json.dumps(list(toggled))]).fetchall():
        toggled[word] = sorted(set(LINE_IDS.decode(lines)).symmetric_difference(toggled[word]))
    db.conn.executemany(
        "INSERT INTO search_words (course_id, lecture_id, word, lines) VALUES (?, ?, ?, ?)",
        ((*key, word, msgpack.encode(ids)) for word, ids in sorted(toggled.items()) if ids),
    )


def forget(db: Database, lecture_id: int) -> None:
    """A little at a time, with captions in between."""
    of_lecture = "course_id = (SELECT course_id FROM lectures WHERE id = ?1) AND lecture_id = ?1"
    some = f"SELECT word FROM search_words WHERE {of_lecture} AND word > ?2 LIMIT {WORDS_AT_ONCE}"
    sql, last = f"DELETE FROM search_words WHERE {of_lecture} AND word IN ({some}) RETURNING word", ""
    while True:
        with db.atomic():
            last = max((word for (word,) in db.execute(sql, [lecture_id, last]).fetchall()), default="")
        if not last:
            return
        let_captions_pass()
