"""A lecture, and the requests that the editor and the line menu send about it."""

from engine.bus import messages as m
from tests.support.harness import line

JSON = {"Accept": "application/json"}
SAID = ["The gradient points uphill.", "We call it the Jacobin matrix.", "My diagnosis is zebrafever."]
GERMAN = [
    "Der Gradient zeigt bergauf.",
    "Wir nennen sie Jakobiner-Matrix.",
    "Meine Diagnose ist Zebrafieber.",
]


def german(line_id, text, **fields):
    return line(line_id, text, lang="de", source="en", **fields)


def send(person, path, **form):
    return person.http.post(path, data={"csrf_token": person.token(), **form}, headers=JSON)


class Editor:
    def __init__(self, campus, lecturer, course, **choices):
        self.campus, self.lecturer, self.course = campus, lecturer, course
        self.console = lecturer.console(course)
        assert self.console.ask("start", **choices) == {}
        self.id = campus.sessions.running(course.id).lecture.id
        self.editor = f"/teach/{course.id}/edit/{self.id}"
        self.page = f"/c/{course.id}/lectures/{self.id}"
        for line_id, (said, translated) in enumerate(zip(SAID, GERMAN, strict=True)):
            campus.bus.caption(line(line_id, said), german(line_id, translated))

    def end(self, purge=True):
        self.console.ask("stop")
        self.campus.bus.emit(m.Closed(self.campus.bus.stream))
        self.campus.audio.wait()
        if purge:
            self.campus.wait(16 * 60)

    def poll(self, person=None, **wish):
        return (person or self.lecturer).get(f"{self.editor}/lines", query_string=wish, headers=JSON).json

    def row(self, line_id, lang="de"):
        return next(row for row in self.poll(lang=lang)["rows"] if row["id"] == line_id)

    def correct(self, line_id, text, lang="en", seen=None, person=None):
        if seen is None:
            seen = self.row(line_id)["spoken" if lang == "en" else "translated"]["text"]
        return send(
            person or self.lecturer, f"{self.editor}/lines/{line_id}", lang=lang, text=text, seen=seen
        )

    def cut(self, **passage):
        answer = send(self.lecturer, f"{self.editor}/cut", **passage)
        self.campus.audio.wait()
        return answer

    def flag(self, person, line_id, lang="en", **more):
        return send(person, f"{self.page}/lines/{line_id}/flag", lang=lang, **more)

    def answer(self, text, translation):
        """Plays the engine for the last job that holds `text`."""
        job = [job for job in self.campus.bus.sent(m.Translate) if text in job.texts][-1]
        self.campus.bus.emit(m.Translated(job.job, tuple(translation for _text in job.texts)))
