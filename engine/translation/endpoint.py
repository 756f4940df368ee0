"""An OpenAI-compatible server, such as vLLM or llama.cpp, as a translator."""

import contextlib
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

from engine.models.catalogue import chat_form, chat_languages
from engine.models.store import ModelUnavailable
from engine.settings import EngineSettings
from engine.translation import chat
from engine.translation.chat_client import ENDPOINT, ChatClient, Completion, Refused
from engine.translation.translator import Hypothesis, Request

# As vLLM and llama.cpp spell it, and as Ollama and OpenAI do.
NO_REASONING: tuple[dict[str, Any], ...] = (
    {"chat_template_kwargs": {"enable_thinking": False}},
    {"reasoning_effort": "none"},
)
CONTINUE = {"continue_final_message": True, "add_generation_prompt": False}
GREETING = Request("en", "de", "Good morning.")
REASONS = "the server's model writes more than a translation; if it reasons, turn that off in the server"


class Endpoint:
    follows_instructions = True
    remote = True
    batch = 32

    def __init__(self, settings: EngineSettings) -> None:
        self._client, self._named = ChatClient(settings), settings.translation_api_model
        self._callers = ThreadPoolExecutor(self.batch, "translation endpoint")
        self._options: dict[str, Any] = {}
        self._form, self.languages = chat_form(""), chat_languages("")
        self._reasons = self.continues = False

    def connect(self) -> None:
        """Find out what the server takes. After an outage it may be another, with another model."""
        model = self._named or self._client.first_model()
        self._form, self.languages = chat_form(model), chat_languages(model)
        self._options = {"model": model, "temperature": 0}
        for option in NO_REASONING:
            with contextlib.suppress(Refused):
                self._complete(GREETING, option | {"max_tokens": 1})
                self._options |= option
        plain = self._complete(GREETING)
        self._reasons, self.continues = plain.cut_off or chat.THOUGHT in plain.text, False
        self._translation(GREETING, plain)
        with contextlib.suppress(Refused):
            # A server that begins a new turn instead adds that turn's markers to the prompt.
            begun = self._complete(replace(GREETING, prefix="G"), {"max_tokens": 1})
            self.continues = begun.prompt_tokens - plain.prompt_tokens == 1

    def translate(self, requests: Sequence[Request]) -> list[list[Hypothesis]]:
        texts = (self._callers.map if len(requests) > 1 else map)(self._ask, requests)
        return [[Hypothesis(text)] for text in texts]

    def can_copy(self, text: str) -> bool:
        return True

    def _ask(self, request: Request) -> str:
        request = request if self.continues else replace(request, prefix="")
        return self._translation(request, self._complete(request))

    def _complete(self, request: Request, options: dict[str, Any] | None = None) -> Completion:
        turns, most = chat.conversation(request, self._form), chat.most_tokens(request)
        question = self._options | {"messages": turns, "max_tokens": most}
        if request.prefix:
            question |= CONTINUE | {"messages": [*turns, {"role": "assistant", "content": request.prefix}]}
        return self._client.complete(question | (options or {}))

    def _translation(self, request: Request, answer: Completion) -> str:
        # Where the prompt opens a thought, no tag shows it until it closes.
        if self._reasons and answer.cut_off and chat.THOUGHT not in answer.text:
            raise ModelUnavailable(ENDPOINT, REASONS)
        # llama.cpp repeats the words that it was given, and vLLM does not.
        rest = chat.without_reasoning(chat.without_reasoning(answer.text).removeprefix(request.prefix))
        if text := chat.first_line(request.prefix + rest):
            return text
        raise ModelUnavailable(ENDPOINT, REASONS if answer.cut_off else "the server's answer is empty")
