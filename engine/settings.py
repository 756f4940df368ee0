"""What the engine can be told, each also as an AUDIMAX_* environment variable."""

from pathlib import Path
from typing import Literal

from platformdirs import user_cache_path
from pydantic import Field, HttpUrl, PositiveFloat, PositiveInt, SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict

BEST_SPEECH_MODEL = "openai/whisper-large-v3-turbo"


class EngineSettings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="AUDIMAX_", env_ignore_empty=True)

    models_dir: Path = Field(default_factory=lambda: user_cache_path("audimax") / "models")
    device: Literal["auto", "cpu", "cuda"] = "auto"
    speech_model: str | None = None
    """A hub name or a folder; by default the best model that the device keeps up with."""
    recording_model: str | None = None
    """For uploads and the pass after a lecture, which need not keep up with speech."""
    translation_model: str | None = None
    """A hub name or a folder, used for every pair that it has; by default the catalogue's ranking."""
    translation_url: HttpUrl | None = None
    """An OpenAI-compatible server, such as http://localhost:8080/v1, which then translates every pair."""
    translation_api_key: SecretStr | None = None
    translation_api_model: str | None = None
    """By default the first model that the server lists."""
    translation_timeout_s: PositiveFloat = 5
    redis_url: SecretStr | None = None
    """With it, the server starts no engine of its own, and `audimax worker` takes its halls."""
    max_halls: PositiveInt | None = None
    """Streams that one worker accepts; by default what it measures that it can carry."""
    speech_processes: PositiveInt | None = None
    """That share one worker's GPU; by default as many as its memory and the cores allow, up to four."""

    @property
    def model_for_recordings(self) -> str:
        return self.recording_model or self.speech_model or BEST_SPEECH_MODEL

    def for_child(self) -> dict[str, str]:
        """The environment in which a child process's `EngineSettings()` are these."""
        values = self.model_dump(include=set(EngineSettings.model_fields))
        values["recording_model"] = self.model_for_recordings  # whichever live model a restart is told
        plain = {n: v.get_secret_value() if isinstance(v, SecretStr) else v for n, v in values.items()}
        return {f"AUDIMAX_{name.upper()}": str(value or "") for name, value in plain.items()}
