"""What the server can be told, each also as an AUDIMAX_* environment variable."""

from pathlib import Path
from typing import Annotated, Any, Self
from zoneinfo import ZoneInfo

from platformdirs import user_data_path
from pydantic import (
    AnyUrl,
    Field,
    FilePath,
    HttpUrl,
    IPvAnyNetwork,
    Secret,
    SecretStr,
    UrlConstraints,
    field_validator,
    model_validator,
)
from tzlocal import get_localzone

from engine.errors import AudimaxError
from engine.languages import language_codes
from engine.settings import EngineSettings

SmtpUrl = Annotated[AnyUrl, UrlConstraints(allowed_schemes=["smtp", "smtps"], host_required=True)]


class Settings(EngineSettings):
    data: Path = Field(default_factory=lambda: user_data_path("audimax"))
    host: str = "127.0.0.1"
    port: int = Field(default=8000, ge=0, le=65535)
    public_url: HttpUrl | None = None
    """The address in join links and QR codes; by default the one that the lecturer's browser uses."""
    timezone: ZoneInfo = Field(default_factory=get_localzone)
    """The campus's time zone, in which times are shown and typed."""
    tls_cert: FilePath | None = None
    tls_key: FilePath | None = None
    trusted_proxy: IPvAnyNetwork | None = None
    """The address or network of the reverse proxy whose X-Forwarded headers count."""
    log_minutes: float = Field(default=15, ge=0, le=24 * 60)
    """How long the live log stays readable after a lecture, before it is purged."""
    processes: int = Field(default=1, ge=1, le=64)
    """Web processes that share the readers. More than one needs Redis."""
    text_days: int = Field(default=730, ge=1)
    """How long a kept lecture stays in the archive."""
    audio_days: int = Field(default=365, ge=1)
    """How long its audio does."""
    reading_languages: str = ""
    """Such as `zh,uk`: their translators are fetched ahead, like those of the courses' own languages."""
    embed_origins: str = Field(default="", pattern=r"^(https?://[\w.:-]+ ?)*$")
    """Sites that may show captions in a frame, such as the learning platform, with spaces between them."""
    metrics_token: SecretStr | None = Field(default=None, min_length=16)
    """Without it, there are no metrics."""
    alert_webhook: Secret[HttpUrl] | None = None
    alert_mail: str | None = Field(default=None, pattern=r"^[^@\s,]+@[^@\s,]+(, ?[^@\s,]+@[^@\s,]+)*$")
    """The first address is also the sender's."""
    smtp_url: Secret[SmtpUrl] = Secret(AnyUrl("smtp://localhost"))
    oidc_issuer: str | None = Field(
        default=None, pattern=r"^(https://.|http://(localhost|127\.0\.0\.1)([:/]|$))"
    )
    """The campus's OpenID Connect provider."""
    oidc_client_id: str = "audimax"
    oidc_client_secret: SecretStr | None = None
    oidc_scope: str = "openid email profile"
    """What is asked about staff. About students, nothing is."""
    oidc_trust_email: bool = False
    """For providers that vouch for every address but do not send `email_verified`."""
    oidc_lecturer_claim: str | None = Field(default=None, pattern=r"^[^=]+=.")
    """`claim=value`: whoever has it gets a lecturer's account at the first sign-in."""

    @field_validator("public_url")
    @classmethod
    def _has_no_path(cls, url: HttpUrl | None) -> HttpUrl | None:
        if url and url.path not in (None, "/"):
            raise ValueError("Audimax needs a host name of its own, with no path after it")
        return url

    @field_validator("reading_languages")
    @classmethod
    def _names_languages(cls, typed: str) -> str:
        try:
            return ",".join(language_codes(typed))
        except AudimaxError as error:
            raise ValueError(str(error)) from None

    @model_validator(mode="after")
    def _has_both_tls_files(self) -> Self:
        if (self.tls_cert is None) != (self.tls_key is None):
            raise ValueError("HTTPS needs both AUDIMAX_TLS_CERT and AUDIMAX_TLS_KEY.")
        return self

    @property
    def address(self) -> str:
        """Where the person at this machine should look. A microphone works on localhost without HTTPS."""
        if self.public_url:
            return str(self.public_url).rstrip("/")
        host = {"0.0.0.0": "localhost", "::": "localhost"}.get(self.host, self.host)
        return f"{'https' if self.tls_cert else 'http'}://{f'[{host}]' if ':' in host else host}:{self.port}"


def load_settings(**options: Any) -> Settings:
    """The environment's settings, overridden by those command-line options that were given."""
    return Settings(**{name: value for name, value in options.items() if value is not None})
