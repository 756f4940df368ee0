"""An OpenAI-compatible server on loopback, which answers in capitals or fails as it is told to."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import pairwise

import pytest

from engine.bus.messages import StreamOptions, Translate, Translated, TranslationFailed
from engine.glossary import Term
from engine.translation import library
from engine.translation.chat_client import ENDPOINT
from tests.translation.driving import assert_promises_kept, captions, drain, finals, line, spoken, until

SENTENCE = "The students read the long text in the library and then went home."
STANDARD = {"model", "messages", "temperature", "max_tokens"}
THOUGHTS = {
    "thought": "<think>Okay, the user",
    "thought opened by the prompt": "Okay, the user",
    "apart": None,
}


class Handler(BaseHTTPRequestHandler):
    """It counts a token for each word, and two for each turn's markers."""

    protocol_version = "HTTP/1.1"

    def do_GET(self):
        self.answer({"data": [{"id": self.server.model}]})

    def do_POST(self):
        question, fault = json.loads(self.rfile.read(int(self.headers["Content-Length"]))), self.server.fault
        about = {"path": self.path, "key": self.headers["Authorization"], "port": self.client_address[1]}
        self.server.asked.append(question | about)
        turns = question["messages"]
        continues = question.get("continue_final_message") and fault != "new turn"
        begun = turns[-1]["content"] if continues else ""
        said = [turn["content"] for turn in turns if turn["role"] == "user"][-1].splitlines()[-1]
        text = said.upper().replace("FIELD", "域")[len(begun) :]
        tokens = sum(len(turn["content"].split()) + 2 for turn in turns) + 2 * (not continues)
        if fault == "slow" or "tortoise" in said:
            self.server.over.wait(10)
        if fault == "status" or (fault == "strict" and question.keys() - STANDARD):
            self.send_error(503 if fault == "status" else 400)
        elif fault == "nonsense":
            self.answer({"choices": []})
        elif fault in THOUGHTS:
            self.answer({"choices": [{"message": {"content": THOUGHTS[fault]}, "finish_reason": "length"}]})
        else:
            content = f"{'' if continues else '<think>hm</think> '}{text}\n\nNote: literal."
            self.answer({"choices": [{"message": {"content": content}}], "usage": {"prompt_tokens": tokens}})

    def answer(self, body):
        self.send_response(200)
        self.send_header("Content-Length", len(content := json.dumps(body).encode()))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *args):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.fault, server.over = [], None, threading.Event()
        server.model = "campus-llm"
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
    assert turns[:5] == ["Good morning.", "GOOD MORNING.", "field", "域", "This field is finite."]
    assert (question["chat_template_kwargs"], question["reasoning_effort"]) == (
        {"enable_thinking": False},
        "none",
    )
    assert len({each["port"] for each in server.asked}) == 1


def say(service, *lines):
    service.configure("hall", StreamOptions("en", ("de",), (Term("book", "en", {"de": "BOOK"}),)))
    for caption in lines:
        service.update("hall", caption)
        drain(service)


@pytest.mark.parametrize("fault", [None, "new turn", "strict"])
def test_words_become_stable_only_where_the_server_continues_them(start, server, fault):
    server.fault = fault
    say(service := start(translation_url=server.url), *spoken(SENTENCE))
    assert_promises_kept(versions := captions(service))
    assert versions[-1].text == SENTENCE.upper()
    assert any(each.stable for each in versions[:-1]) == (fault is None)
    assert (server.asked[-1]["messages"][-1]["role"] == "assistant") == (fault is None)


def test_a_prompt_mostly_begins_as_the_one_before_it(start, server):
    say(start(translation_url=server.url), *(line(f"Sentence {number}.", id=number) for number in range(30)))
    prompts = [each["messages"] for each in server.asked[-30:]]
    assert sum(new[: len(old)] != old for old, new in pairwise(prompts)) <= 5
    assert all(1 + 2 * 3 < len(each) <= 2 + 2 * 8 for each in prompts[3:])


def test_hy_mt_is_asked_in_its_own_form_and_only_for_its_languages(start, server):
    server.model = "tencent/Hy-MT2-1.8B-GGUF:Q8_0"
    say(service := start(translation_url=server.url), line("Good morning."), line("Open the book.", id=1))
    [only] = server.asked[-1]["messages"]
    assert only["role"] == "user"
    assert only["content"].startswith("[Background Information]\nGood morning.\n")
    assert "book translates to BOOK\n" in only["content"] and "into German" in only["content"]
    assert route(service, "ta").models == (ENDPOINT,) and route(service, "el") is None


@pytest.mark.parametrize("fault", THOUGHTS)
def test_reasoning_is_never_shown(start, server, fault):
    server.fault = fault
    say(service := start(translation_url=server.url), line("No."))
    assert finals(service) == ["Nein."]
    assert "if it reasons, turn that off" in route(service, "de").note


def test_one_slow_request_holds_up_no_other_and_no_job(start, server):
    service = start(threaded=True, translation_url=server.url, translation_timeout_s=30)
    for name in ("slow", "quick"):
        service.configure(name, StreamOptions("en", ("de",)))
    service.update("slow", line("The tortoise."))
    service.submit(Translate("slow job", "en", "de", ("A tortoise.",)))
    service.update("quick", line("The hare."))
    until(lambda: finals(service) == ["THE HARE."])
    server.over.set()
    until(lambda: len(finals(service)) == 2 and Translated("slow job", ("A TORTOISE.",)) in service.events)


def test_a_whole_sentence_does_not_wait_for_the_answer_to_its_beginning(start, server):
    service = start(threaded=True, translation_url=server.url, translation_timeout_s=30)
    service.configure("hall", StreamOptions("en", ("de",)))
    service.update("hall", line("The tortoise", final=False, stable=0))
    until(lambda: "tortoise" in str(server.asked))
    service.update("hall", line("The torch is lit."))
    until(lambda: finals(service) == ["THE TORCH IS LIT."])
    assert not server.over.is_set()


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
