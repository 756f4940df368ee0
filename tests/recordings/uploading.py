"""A lecturer's requests on the recordings page."""

from tests.recordings.driving import RATE
from tests.recordings.samples import media

WAV = media("wav", "pcm_s16le", rate=RATE, layout="mono")


class Uploader:
    def __init__(self, lecturer, course):
        self.http, self.url = lecturer.http, f"/teach/{course.id}/recordings"
        self.headers = {"Accept": "application/json", "X-CSRFToken": lecturer.token()}

    def post(self, path, data=None):
        return self.http.post(self.url + path, data=data, headers=self.headers).json

    def begin(self, content=WAV, **fields):
        form = {"title": "Week 1", "held_at": "2026-11-02T10:15", "lang": "en", "name": "a.wav"}
        return self.post("", form | {"size": len(content)} | fields)

    def upload(self, content=WAV, **fields):
        lecture_id = self.begin(content, **fields)["id"]
        assert self.post(f"/{lecture_id}/0", content) == {"received": len(content)}

    def shown(self):
        return self.http.get(f"{self.url}/progress").json["uploads"]
