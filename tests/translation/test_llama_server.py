"""Against llama.cpp's real server. Its model is too small to translate well, so these test the exchange."""

import re
import shutil

import pytest
import requests

from engine.bus.messages import StreamOptions, Translate, Translated
from engine.settings import EngineSettings
from engine.translation import library
from engine.translation.chat_client import ENDPOINT
from engine.translation.endpoint import Endpoint
from engine.translation.translator import Request
from tests.support.llama import LlamaServer, write_model
from tests.translation.driving import assert_promises_kept, captions, drain, finals, line, spoken, until

pytestmark = pytest.mark.conda

SENTENCE = "The students read the book in the library, and then they went home."
# As Qwen's does, it opens a thought unless it is told not to.
THINKING = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n"
    "{% if enable_thinking is not defined or enable_thinking %}<think>\n{% endif %}{% endif %}"
)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    assert shutil.which("llama-server"), "`make test-conda` installs it"
    return write_model(tmp_path_factory.mktemp("llama") / "smol.gguf")


@pytest.fixture
def llama(model, request):
    server = LlamaServer(model, *getattr(request, "param", ()))
    yield server
    server.stop()


def connected(llama, **settings):
    endpoint = Endpoint(EngineSettings(translation_url=llama.url, translation_timeout_s=60, **settings))
    endpoint.connect()
    return endpoint


def tokens_read(llama):
    return int(
        re.search(r"^llamacpp:prompt_tokens_total (\d+)", requests.get(f"{llama.root}/metrics").text, re.M)[1]
    )


def test_a_line_goes_on_from_its_stable_words_and_the_prompt_is_read_once(start, llama):
    service = start(translation_url=llama.url, translation_timeout_s=60)
    service.configure("hall", StreamOptions("en", ("fr",)))
    service.prepare("en", "fr")
    before, versions = tokens_read(llama), list(spoken(SENTENCE))
    for caption in versions:
        service.update("hall", caption)
        drain(service)
    assert {route.models for route in service.routes()} == {(ENDPOINT,)}
    assert_promises_kept(shown := captions(service))
    assert any(caption.stable for caption in shown[:-1])
    # The instruction alone has some 70 tokens.
    assert tokens_read(llama) - before < 35 * len(versions)


def test_the_given_words_come_back_once_and_with_their_space(llama):
    [[best]] = connected(llama).translate([Request("en", "fr", "One, two, three, four.", "Un, deux,")])
    assert best.text.startswith("Un, deux, ") and best.text.count("Un, deux,") == 1


@pytest.mark.parametrize("llama", [("--chat-template", THINKING, "--reasoning", "on")], indirect=True)
def test_reasoning_is_turned_off(llama):
    endpoint, question = connected(llama), {"messages": [{"role": "user", "content": "Hello."}]}

    def prompt(options):
        return requests.post(f"{llama.root}/apply-template", json=question | options).json()["prompt"]

    assert "<think>" in prompt({}) and "<think>" not in prompt(endpoint._options)
    assert endpoint.continues


@pytest.mark.parametrize("llama", [("--api-key", "secret")], indirect=True)
def test_its_key(llama):
    assert connected(llama, translation_api_key="secret").continues
    with pytest.raises(library.ModelUnavailable, match="status 401"):
        connected(llama)


def test_the_local_model_stands_in_while_it_restarts(start, llama, monkeypatch):
    monkeypatch.setattr(library, "ENDPOINT_RETRY_S", 0.2)
    service = start(threaded=True, translation_url=llama.url, translation_timeout_s=60)
    service.configure("hall", StreamOptions("en", ("de",)))
    service.submit(Translate("job", "en", "de", ("Thank you.", "Good night.")))
    until(lambda: any(isinstance(event, Translated) for event in service.events))
    llama.stop()
    service.update("hall", line("No."))
    until(lambda: finals(service) == ["Nein."])
    llama.start()
    until(lambda: {route.models for route in service.routes()} == {(ENDPOINT,)})
