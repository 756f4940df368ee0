"""An OpenAI-compatible server, such as vLLM or llama.cpp, as a translator."""

import json
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPException
from typing import Any
from urllib import error, request

from engine.models.store import ModelUnavailable
from engine.settings import EngineSettings
from engine.translation.chat import conversation, first_line, most_tokens
from engine.translation.translator import Hypothesis, Request

ENDPOINT = "AUDIMAX_TRANSLATION_URL"
"""Its name among the models. The address itself may hold a password."""
LARGEST_ANSWER = 1_000_000


class Endpoint:
    follows_instructions = True
    continues = False
    batch = 32

    def __init__(self, settings: EngineSettings) -> None:
        self._settings = settings
        self._model = settings.translation_api_model
        self._callers = ThreadPoolExecutor(self.batch, "translation endpoint")

    def translate(self, requests: Sequence[Request]) -> list[list[Hypothesis]]:
        timeout = self._settings.translation_timeout_s
        try:
            return [[Hypothesis(text)] for text in self._callers.map(self._ask, requests, timeout=timeout)]
        except TimeoutError:
            cause = f"the server gave no answer within {timeout:g} s"
        except error.HTTPError as refusal:
            cause = f"the server answered with status {refusal.code}"
        except (OSError, HTTPException):
            cause = "the server cannot be reached"
        except (ValueError, LookupError, TypeError, AttributeError):
            cause = "the server's answer is not a chat completion"
        raise ModelUnavailable(ENDPOINT, cause)

    def can_copy(self, text: str) -> bool:
        return True

    def _ask(self, wanted: Request) -> str:
        self._model = self._model or self._call("models")["data"][0]["id"]
        question = {"model": self._model, "messages": conversation(wanted), "temperature": 0}
        answer = self._call("chat/completions", question | {"max_tokens": most_tokens(wanted)})
        if not (text := first_line(answer["choices"][0]["message"]["content"])):
            raise ValueError("empty answer")
        return text

    def _call(self, path: str, body: Any = None) -> Any:
        url = f"{str(self._settings.translation_url).rstrip('/')}/{path}"
        call = request.Request(url, body and json.dumps(body).encode(), {"Content-Type": "application/json"})
        if key := self._settings.translation_api_key:
            call.add_unredirected_header("Authorization", f"Bearer {key.get_secret_value()}")
        with request.urlopen(call, timeout=self._settings.translation_timeout_s) as response:
            return json.loads(response.read(LARGEST_ANSWER))
