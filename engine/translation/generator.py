"""An instruction-tuned language model on CTranslate2, which reads earlier sentences as context."""

import json
from collections.abc import Sequence
from pathlib import Path

import ctranslate2
from jinja2.sandbox import ImmutableSandboxedEnvironment
from tokenizers import Tokenizer

from engine.errors import AudimaxError
from engine.models.catalogue import chat_form
from engine.models.device import Device
from engine.translation.chat import conversation, first_line, most_tokens, without_reasoning
from engine.translation.translator import Hypothesis, Request


class Generator:
    follows_instructions = True
    continues = True
    remote = False

    def __init__(self, folder: Path, device: Device) -> None:
        self.batch = device.lines_at_once
        about = json.loads((folder / "tokenizer_config.json").read_bytes())
        separate = folder / "chat_template.jinja"
        template = separate.read_text("utf-8") if separate.is_file() else about.get("chat_template")
        if not isinstance(template, str):
            raise AudimaxError(
                "it has no chat template, so it is neither a translation model nor instruction-tuned"
            )
        config = json.loads((folder / "config.json").read_bytes())
        special = {name: config[name] for name in ("bos_token", "eos_token")}
        # The template comes with the model, so it runs in a sandbox.
        jinja = ImmutableSandboxedEnvironment(trim_blocks=True, lstrip_blocks=True)
        options = {"add_generation_prompt": True, "enable_thinking": False}
        self._template, self._form = jinja.from_string(template, special | options), chat_form(folder.name)
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._model = ctranslate2.Generator(
            str(folder), device.name, compute_type=device.text_compute_type, intra_threads=1
        )

    def prompt(self, request: Request) -> list[str]:
        text = self._template.render(messages=conversation(request, self._form)) + request.prefix
        return list(self._tokenizer.encode(text, add_special_tokens=False).tokens)

    def translate(self, requests: Sequence[Request]) -> list[list[Hypothesis]]:
        results = self._model.generate_batch(
            [self.prompt(request) for request in requests],
            max_batch_size=self.batch,
            include_prompt_in_result=False,
            max_length=max(map(most_tokens, requests)),
        )
        return [
            [Hypothesis(first_line(request.prefix + without_reasoning(self._rest(result.sequences_ids[0]))))]
            for request, result in zip(requests, results, strict=True)
        ]

    def can_copy(self, text: str) -> bool:
        return True

    def _rest(self, ids: list[int]) -> str:
        # Some tokenizers drop the space before the first word, so a letter goes first.
        letter = self._tokenizer.encode("a", add_special_tokens=False).ids
        return str(self._tokenizer.decode(letter + ids)).lstrip()[1:]
