"""What a hall's requests cost the server: `python -m benchmarks.classroom`."""

import json
import tempfile
from pathlib import Path

from app.features.classroom import messages
from benchmarks.pages import median_ms
from tests.classroom.asking import JSON
from tests.slides.lecturing import upload
from tests.support.harness import Campus


def measure(data, count):
    """With `count` messages in the chat, every third a question and every other a reply."""
    campus = Campus(data)
    ada = campus.person("ada")
    course = campus.course(ada)
    ada.console(course).ask("start")
    upload(ada, course)
    with campus.app.app_context(), campus.db.atomic():
        messages.set_mode(course.id, "open")
        for number in range(count // 2):
            values = {"author": "student", "lang": "en", "text": "Why is that so? " * 5, "state": "shown"}
            parent = messages.add(course.id, **values, question=number % 3 == 0)
            messages.add(course.id, **values, question=False, parent_id=parent)
    hall = [(student, student.token()) for student in (campus.visitor().join(course) for _ in range(15))]

    def cost(path, **form):
        students = iter(hall)

        def ask():
            student, token = next(students)
            sent = {"method": "POST", "data": form | {"csrf_token": token}} if form else {}
            assert student.http.open(f"/c/1/{path}", headers=JSON, **sent).status_code == 200

        return median_ms(ask)

    return {
        "a slide's picture": cost("slides/1/1.webp"),
        "I'm lost": cost("lost", tap=1),
        "open the chat": cost("chat?lang=en"),
        "write": cost("chat", text="Is this in the exam?"),
        "vote": cost("chat/1/vote", up="true"),
    }


if __name__ == "__main__":
    for size in (1_000, 10_000):
        with tempfile.TemporaryDirectory() as folder:
            print(size, "messages, ms:", json.dumps(measure(Path(folder), size)))
