import pytest

from engine.bus import messages as m
from tests.classroom.asking import get, post
from tests.support.harness import READY

CHAT, TEAM = "/c/1/chat", "/teach/1/chat/messages"


@pytest.fixture
def reader(ada, course, student):
    """A student's socket, with the chat open."""
    post(ada, "/teach/1/chat/mode", mode="open")
    return student.read(course)


def write(person, text, path=CHAT, **values):
    answer = post(person, path, text=text, **values)
    return answer.get("error") or answer["messages"][0]


def texts(person, path=CHAT, **values):
    return sorted(message["text"] for message in get(person, path, **values)["messages"])


def test_it_is_off_until_the_lecturer_turns_it_on(campus, ada, course, student):
    socket = student.read(course)
    assert write(student, "Hello") == get(student, CHAT)["error"] == "The chat is off."
    write(ada, "Not yet", TEAM)
    campus.wait(1)
    assert socket.got("chat") == []
    post(ada, "/teach/1/chat/mode", mode="open")
    assert socket.got("chat") == [{"mode": "open"}] and texts(student) == ["Not yet"]


def test_a_message_is_translated_once_into_each_language_that_is_asked_for(campus, student, reader):
    write(student, "Nobody reads this yet")
    campus.wait(1)
    assert campus.bus.sent(m.Translate) == []
    for lang in ("de", "de", "ko", "en"):
        get(student, CHAT, lang=lang)
    (job,) = campus.bus.sent(m.Translate)
    campus.bus.emit(m.Translated(job.job, ("Das liest noch niemand",)))
    write(student, "Second")
    (message,) = get(student, CHAT, lang="de", id=1)["messages"]
    assert message["translations"] == {"de": "Das liest noch niemand"}
    assert get(student, CHAT, lang="ko")["sources"] == []
    campus.wait(1)
    assert campus.bus.sent(m.Translate) == [job]


def test_a_long_chat_is_translated_newest_first(campus, ada, student, reader):
    for text in ("Was ist ein Kern?", *(f"Note {number}" for number in range(6))):
        write(ada, text, TEAM)
    get(student, CHAT, lang="fr")
    for source, first in (("en", "Note 5"), ("en", "Note 0"), ("de", "Was ist ein Kern?")):
        job = campus.bus.sent(m.Translate)[-1]
        assert (job.source, job.texts[0]) == (source, first)
        campus.bus.emit(m.Translated(job.job, job.texts))
    assert all(message["translations"] for message in get(student, CHAT, lang="fr")["messages"])


@pytest.mark.parametrize("trouble", ["failure", "silence", "restart"])
def test_a_translation_that_does_not_come_is_asked_for_again(campus, student, reader, trouble):
    write(student, "Hello")
    get(student, CHAT, lang="fr")
    if trouble == "failure":
        campus.bus.emit(m.Failed(campus.bus.sent(m.Translate)[0].job, "no memory"))
    if trouble == "restart":
        campus.bus.emit(m.Unavailable("died"))
        campus.bus.emit(READY)
    campus.wait(125)
    get(student, CHAT, lang="fr", id=1)
    assert [job.texts for job in campus.bus.sent(m.Translate)] == [("Hello",)] * 2


@pytest.mark.parametrize(
    ("text", "found"),
    [("I am completely lost", "en"), ("Nu se aude", "ro"), ("спасибо", "ru"), ("x²?", "en"), ("👍", "en")],
)
def test_a_messages_language_comes_from_its_text_alone(student, reader, text, found):
    student.http.environ_base["HTTP_ACCEPT_LANGUAGE"] = "ro"
    assert {write(student, text, lang=chosen)["lang"] for chosen in ("ro", "zh-CN", "de")} == {found}


def test_nobody_learns_which_language_an_author_reads_in(campus, ada, course, student, reader):
    write(student, "I am completely lost", lang="fr")
    get(student, CHAT, lang="fr")
    campus.bus.emit(m.Translated(campus.bus.sent(m.Translate)[0].job, ("Je suis perdu",)))
    post(student, f"{CHAT}/1/vote", up="true")
    campus.wait(1)
    assert get(student, CHAT, lang="fr")["messages"][0]["translations"] == {"fr": "Je suis perdu"}
    others = get(campus.visitor().join(course), CHAT, lang="de")["messages"], get(ada, TEAM)["messages"]
    for seen in (*others, reader.got("chat"), list(campus.db["chat_messages"].rows)):
        assert "completely lost" in str(seen) and "fr" not in str(seen)
    assert b"perdu" not in campus.stored_bytes()


def test_messages_that_were_filed_under_their_authors_language_are_filed_anew(campus, course, reader):
    campus.db.executescript("""
        DELETE FROM _sqlite_migrations WHERE name = 'forget_authors_languages';
        ALTER TABLE chat_messages ADD COLUMN translations TEXT NOT NULL DEFAULT '{"fr": "Je suis perdu"}';""")
    row = {"course_id": 1, "author": "student", "lang": "ro", "state": "shown", "question": 0, "votes": 3}
    for text in ("I am completely lost", "Nu se aude"):
        campus.db["chat_messages"].insert(row | {"text": text, "sent_at": int(campus.clock.now)})
    found = get(campus.restarted().visitor().join(course), CHAT)["messages"]
    assert [(each["lang"], each["text"], each["votes"]) for each in found] == [
        ("ro", "Nu se aude", 3),
        ("en", "I am completely lost", 3),
    ]
    assert b"perdu" not in campus.stored_bytes()


def test_a_waiting_reply_shows_with_its_answer_and_leaves_the_question_open(campus, ada, student, reader):
    write(student, "Why?", question="true")
    post(ada, "/teach/1/chat/mode", mode="approve")
    write(student, "And when?", parent=1), write(student, "Spam", parent=1)
    assert get(student, CHAT)["waiting"] == [3, 2] and get(student, CHAT, id=2)["messages"] == []
    write(ada, "On Monday.", TEAM, parent=2)
    campus.wait(1)
    for shown in (get(student, CHAT)["messages"], reader.last("chat")["messages"]):
        assert [message["text"] for message in shown] == ["Why?", "And when?", "On Monday."]
        assert not shown[0]["answered"]
    assert get(student, CHAT)["waiting"] == [3]


def test_nothing_reaches_students_before_approval_or_after_hiding(campus, ada, student, reader):
    post(ada, "/teach/1/chat/mode", mode="approve")
    message = write(student, "Secret")
    assert "error" in post(student, f"{CHAT}/1/vote", up="true") and "no longer" in write(
        student, "Hi", parent=1
    )
    campus.wait(1)
    assert message["state"] == "waiting" and texts(student) == [] and "Secret" not in str(reader.got("chat"))
    post(ada, f"{TEAM}/1", action="show")
    write(ada, "Answer", TEAM, parent=1)
    assert texts(student) == ["Answer", "Secret"]
    post(ada, f"{TEAM}/1", action="hide")
    campus.wait(1)
    assert texts(student) == [] and reader.last("chat") == {
        "messages": [],
        "votes": [],
        "new": 2,
        "gone": [1, 2],
    }
    assert texts(ada, TEAM) == ["Answer", "Secret"]
    post(ada, f"{TEAM}/1", action="show")
    campus.wait(1)
    assert len(reader.last("chat")["messages"]) == 2
    post(ada, f"{TEAM}/1", action="delete")
    assert texts(ada, TEAM) == [] and b"Secret" not in campus.stored_bytes()


def test_an_answer_closes_a_question_and_only_the_team_can_sign_one(ada, student, reader):
    write(student, "Why?", question="true")
    assert write(ada, "Me too", parent=1, author="lecturer")["author"] == "student"
    assert not get(student, CHAT)["messages"][0]["answered"]
    answer = write(ada, "Because.", TEAM, parent=2)
    assert (answer["author"], answer["parent_id"]) == ("lecturer", 1)
    write(ada, "Because.", TEAM, parent=1)
    assert get(student, CHAT)["messages"][0]["answered"]


def test_a_vote_counts_once_and_links_nobody(campus, course, student, reader):
    write(student, "One"), write(student, "Two")
    campus.wait(1)
    other = campus.visitor().join(course)
    for person, number, up in [
        (student, 1, "true"),
        (student, 1, "true"),
        (student, 2, "true"),
        (other, 1, "true"),
    ]:
        post(person, f"{CHAT}/{number}/vote", up=up)
    assert len({row["voter"] for row in campus.db["chat_votes"].rows}) == 3
    post(other, f"{CHAT}/2/vote", up="false")
    post(student, f"{CHAT}/2/vote", up="false")
    campus.wait(1)
    assert [list(pair) for pair in reader.last("chat")["votes"]] == [[1, 2], [2, 0]]


def test_another_course_cannot_reach_a_message(campus, ada, student, reader):
    write(student, "Ours")
    bob = campus.person("bob")
    campus.course(bob)
    assert "error" in post(bob, "/teach/2/chat/messages/1", action="delete")
    bob.post("/teach/2/chat/clear")
    assert texts(student) == ["Ours"]


def test_limits_name_their_cause(campus, ada, course, student, reader):
    assert "500 characters" in write(student, "x" * 501) and "empty" in write(student, " \n")
    assert "Unknown language" in get(student, CHAT, lang="klingonese")["error"]
    assert "error" in post(student, CHAT, text="Hi", parent="9" * 30)
    student = campus.visitor().join(course)
    assert "too fast" in [write(student, f"Message {number}") for number in range(6)][5]
    hall = [campus.visitor().join(course) for _student in range(12)]
    answers = [write(person, "Hi") for person in hall for _message in range(5)]
    assert "too busy" in answers[-1] and 59 <= campus.db["chat_messages"].count <= 60
    assert write(ada, "Quiet, please", TEAM)["state"] == "shown"


def test_old_questions_stay_in_view_and_all_can_be_paged_until_they_expire(campus, ada, student, reader):
    write(student, "Old question", question="true")
    for number in range(70):
        write(ada, f"Note {number}", TEAM)
    newest = get(student, CHAT)
    assert len(newest["messages"]) == 51 and "Old question" in texts(student)
    assert len(texts(student, before=newest["first"])) == 21
    campus.wait(181 * 24 * 3600)
    assert texts(student) == []
