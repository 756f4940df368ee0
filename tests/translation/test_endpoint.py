"""An OpenAI-compatible server on loopback, which answers in capitals or fails as it is told to."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from engine.bus.messages import StreamOptions, TranslationFailed
from engine.glossary import Term
from engine.translation import library
from engine.translation.endpoint import ENDPOINT
from tests.translation.driving import assert_promises_kept, captions, drain, finals, line, spoken, until


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.answer({"data": [{"id": "campus-llm"}]})

    def do_POST(self):
        question = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.asked.append(question | {"path": self.path, "key": self.headers["Authorization"]})
        text = question["messages"][-1]["content"].upper().replace("FIELD", "域")
        if self.server.fault == "slow":
            self.server.over.wait(10)
        elif self.server.fault == "status":
            self.send_error(503)
        elif self.server.fault == "nonsense":
            self.answer({"choices": []})
        else:
            self.answer(
                {"choices": [{"message": {"content": f"<think>\nhm</think>\n{text}\n\nNote: literal."}}]}
            )

    def answer(self, body):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *args):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.fault, server.over = [], None, threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.over.set()
        server.shutdown()


def route(service, target):
    return next((route for route in service.routes() if (route.source, route.target) == ("en", target)), None)


def test_it_is_off_by_default(start):
    assert all(ENDPOINT not in route.models for route in start().routes())


def test_it_translates_every_pair_with_context_and_terms(start, server):
    service = start(translation_url=server.url, translation_api_key="key")
    service.configure("hall", StreamOptions("en", ("zh",), (Term("field", "en", {"zh": "域"}),)))
    for caption in [line("Good morning."), *spoken("This field is finite.", id=1)]:
        service.update("hall", caption)
        drain(service)
    assert finals(service) == ["GOOD MORNING.", "THIS 域 IS FINITE."]
    assert_promises_kept(captions(service)[1:])
    question = server.asked[-1]
    assert (question["path"], question["key"], question["model"]) == (
        "/v1/chat/completions",
        "Bearer key",
        "campus-llm",
    )
    rules, *turns = (message["content"] for message in question["messages"])
    assert "English into Chinese" in rules
    assert "field = 域" in rules
    assert turns == ["Good morning.", "GOOD MORNING.", "This field is finite."]


@pytest.mark.parametrize(
    ("fault", "cause"),
    [("slow", "no answer within 0.5 s"), ("status", "status 503"), ("nonsense", "not a chat completion")],
)
def test_local_models_stand_in_until_it_is_back(start, server, monkeypatch, fault, cause):
    monkeypatch.setattr(library, "ENDPOINT_RETRY_S", 0.1)
    service = start(threaded=True, translation_url=server.url, translation_timeout_s=0.5)
    service.configure("hall", StreamOptions("en", ("de", "zh")))
    service.update("hall", line("Hello."))
    until(lambda: len(finals(service)) == 2)

    server.fault = fault
    service.update("hall", line("No.", id=1))
    until(lambda: len(finals(service)) == 3 and any(isinstance(e, TranslationFailed) for e in service.events))
    assert finals(service, "de") == ["HELLO.", "Nein."]
    assert cause in route(service, "de").note
    assert route(service, "zh") is None

    server.fault, ids = None, iter(range(2, 9999))
    until(lambda: service.update("hall", line("Yes.", id=next(ids))) or "YES." in finals(service, "zh"))
    assert route(service, "de").models == (ENDPOINT,)


def test_a_server_that_is_down_at_the_start(start, server):
    server.shutdown()
    server.server_close()
    assert "cannot be reached" in route(start(translation_url=server.url), "de").note
