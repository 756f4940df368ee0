"""HTTP to an OpenAI-compatible server, over connections that stay open."""

import json
import time
from dataclasses import dataclass
from typing import Any

import requests
from msgspec import Struct, ValidationError, convert

from engine.models.store import ModelUnavailable
from engine.settings import EngineSettings

ENDPOINT = "AUDIMAX_TRANSLATION_URL"
"""Its name among the models. The address itself may hold a password."""
CONNECTIONS = 64
LARGEST_ANSWER = 1_000_000
NO_COMPLETION = "the server's answer is not a chat completion"


class Refused(ModelUnavailable):
    """The server does not take this request, though it may take others."""


class _Message(Struct):
    content: str | None = None


class _Choice(Struct):
    message: _Message
    finish_reason: str | None = None


class _Usage(Struct):
    prompt_tokens: int = 0


class _Answer(Struct):
    choices: list[_Choice]
    usage: _Usage | None = None


@dataclass(frozen=True)
class Completion:
    text: str
    cut_off: bool
    prompt_tokens: int


class ChatClient:
    def __init__(self, settings: EngineSettings) -> None:
        self._url, self._timeout_s = str(settings.translation_url).rstrip("/"), settings.translation_timeout_s
        self._session, self._answered_at = requests.Session(), 0.0
        self._session.mount(self._url, requests.adapters.HTTPAdapter(pool_maxsize=CONNECTIONS))
        if key := settings.translation_api_key:
            self._session.headers["Authorization"] = f"Bearer {key.get_secret_value()}"

    def first_model(self) -> str:
        try:
            return str(self._call("models")["data"][0]["id"])
        except (LookupError, TypeError):
            raise ModelUnavailable(ENDPOINT, "the server lists no model") from None

    def complete(self, question: dict[str, Any]) -> Completion:
        try:
            answer = convert(self._call("chat/completions", question), _Answer)
            first = answer.choices[0]
        except (ValidationError, IndexError):
            raise ModelUnavailable(ENDPOINT, NO_COMPLETION) from None
        tokens = answer.usage.prompt_tokens if answer.usage else 0
        return Completion(first.message.content or "", first.finish_reason == "length", tokens)

    def _call(self, path: str, body: Any = None, again: bool = True) -> Any:
        began = time.monotonic()
        try:
            answer = self._exchange(path, body, began + self._timeout_s)
        except requests.RequestException:
            is_late = time.monotonic() >= began + self._timeout_s
            # A server closes idle connections, and one slow request among quick ones is no outage.
            if again and (not is_late or self._answered_at > began):
                return self._call(path, body, again=False)
            cause = f"gave no answer within {self._timeout_s:g} s" if is_late else "cannot be reached"
            raise ModelUnavailable(ENDPOINT, f"the server {cause}") from None
        except ValueError:
            raise ModelUnavailable(ENDPOINT, NO_COMPLETION) from None
        self._answered_at = time.monotonic()
        return answer

    def _exchange(self, path: str, body: Any, deadline: float) -> Any:
        method, url, content = "POST" if body else "GET", f"{self._url}/{path}", b""
        with self._session.request(method, url, json=body, timeout=self._timeout_s, stream=True) as response:
            if not response.ok:
                kind = Refused if response.status_code in (400, 422) else ModelUnavailable
                raise kind(ENDPOINT, f"the server answered with status {response.status_code}")
            for chunk in response.iter_content(16_384):
                content += chunk
                if time.monotonic() > deadline or len(content) > LARGEST_ANSWER:
                    raise requests.Timeout
        return json.loads(content)
