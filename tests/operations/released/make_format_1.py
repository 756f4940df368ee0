"""Wrote the two ZIP files beside it. It runs only in a checkout of commit 2dd9040, whose format they hold:

PYTHONPATH=. python make_format_1.py FOLDER
"""

import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
from tests.editing.desk import Desk, send
from tests.web.harness import Campus, line

from app.operations.backup import write_backup
from engine.bus import messages as m
from tests.slides.lecturing import upload
from tests.study.studying import Study

TONE = (8000 * np.sin(np.arange(16_000) / 5)).astype("<i2").tobytes()

target, data = Path(sys.argv[1]), Path(tempfile.mkdtemp())
campus = Campus(data)
ada, bob, admin = campus.person("ada"), campus.person("bob"), campus.person("admin", "administrator")
campus.db["users"].delete(campus.person("gone").user.id)
course, hall = campus.course(ada), campus.hall()
student = campus.visitor().join(course)
ada.post("/teach/1/assistants", email=bob.user.email)
ada.post("/teach/1/glossary", text="Jacobian", to="de", translation="Jacobi-Matrix")
ada.post("/teach/1/glossary/starter", use="yes")
admin.post("/staff/texts/imprint", en="The Chancellor", de="", zh="")
admin.post("/staff/notices", hall="", text="Repairs", start="2027-01-04T08:00", end="2027-03-01T08:00")
upload(ada, course)

kept = Desk(campus, ada, course, keep_text=True, keep_audio=True)
for second in range(6):
    kept.console.audio(16_000 * second, TONE)
send(student, "/c/1/lost")
send(ada, "/teach/1/chat/mode", mode="open")
send(student, "/c/1/chat", text="What is a gradient?", lang="en")
kept.end()
kept.correct(1, "We call it the Jacobian matrix.")
kept.cut(first=2, last=2)
kept.flag(student, 0, suggestion="The gradient points upwards.")
student.post("/cut-requests/new/1?line=0", message="That was my question.")
ada.post("/teach/1/lectures/1/rating", allow="yes")
admin.post("/staff/quality/tasks/new", title="Task", kind="direct", lang="de", lines=100, lecture=1)

study = Study(campus, ada)
for _week in range(2):
    lecture = study.lecture(course, hall)
    lecture.rate("other", 1, 2, 3, 4, 5)
    lecture.end()
    campus.bus.emit(m.Closed(campus.bus.stream))
    study.skip()

campus.book(course, hall, in_minutes=120)
campus.db["bookings"].update(campus.book(course, hall, in_minutes=600), {"substitute_id": bob.user.id})
ada.post("/teach/1/term", keep_text="on")
ada.post("/teach/1", title=course.title, lang="en", access="code", auto_start="on")
assert ada.console(course).ask("start", keep_text=True) == {}
campus.bus.caption(line(0, "This lecture is still running."))
campus.wait(1)

write_backup(data, target / "backup-1.zip")
shutil.make_archive(str(target / "data-1"), "zip", data)
