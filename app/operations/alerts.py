"""Telling staff by webhook and mail. Both wait for the network, which under gevent holds up nobody."""

import smtplib
import ssl
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from email.message import EmailMessage
from email.utils import formatdate, make_msgid
from urllib.parse import unquote

import requests

from app.core.settings import Settings
from engine.errors import AudimaxError

TIMEOUT_S = 10


@dataclass(frozen=True)
class Channel:
    name: str
    send: Callable[[Settings, Sequence[str]], None]
    """Raises an AudimaxError that holds no secret."""


def channels(settings: Settings) -> list[Channel]:
    configured = (
        (Channel("webhook", _post), settings.alert_webhook),
        (Channel("mail", _mail), settings.alert_mail),
    )
    return [channel for channel, address in configured if address]


def _post(settings: Settings, problems: Sequence[str]) -> None:
    assert settings.alert_webhook
    # Chat systems show `text`, and would take <!channel> or @all in a hall's name for a call to everybody.
    text = "\n".join(problems).translate(str.maketrans("<>@", "‹›＠"))
    body = {"text": f"Audimax at {settings.address}\n{text}", "problems": problems}
    url = str(settings.alert_webhook.get_secret_value())
    try:
        with requests.post(url, json=body, timeout=TIMEOUT_S, allow_redirects=False, stream=True) as answer:
            status = answer.status_code
    except requests.RequestException as error:
        # Its message holds the address, which is the webhook's password.
        raise AudimaxError(f"The webhook cannot be reached ({type(error).__name__}).") from None
    if status >= 300:
        raise AudimaxError(f"The webhook answered with status {status}.")


def _mail(settings: Settings, problems: Sequence[str]) -> None:
    assert settings.alert_mail
    message, server = EmailMessage(), settings.smtp_url.get_secret_value()
    message["From"], message["To"] = settings.alert_mail.partition(",")[0], settings.alert_mail
    more = f" (and {len(problems) - 1} more)" if problems[1:] else ""
    message["Subject"] = f"Audimax: {' '.join(problems[0].split())[:120]}{more}"
    message["Date"], message["Message-ID"] = formatdate(), make_msgid(domain="audimax")
    message.set_content("\n".join([*problems, "", f"{settings.address}/staff/operations"]))
    host, port, tls = (server.host or "").strip("[]"), server.port or 0, ssl.create_default_context()
    try:
        with (
            smtplib.SMTP_SSL(host, port, timeout=TIMEOUT_S, context=tls)
            if server.scheme == "smtps"
            else smtplib.SMTP(host, port, timeout=TIMEOUT_S)
        ) as smtp:
            if server.username:
                if server.scheme == "smtp":
                    smtp.starttls(context=tls)
                smtp.login(unquote(server.username), unquote(server.password or ""))
            smtp.send_message(message)
    except OSError as error:
        raise AudimaxError(f"The mail server {host} did not take the alert: {error}") from None
