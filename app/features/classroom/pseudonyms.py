"""Tells browsers apart for one purpose, with no identifier of its own."""

import hmac

from flask import current_app, session


def pseudonym(purpose: str) -> str:
    """A keyed hash of the CSRF token, which every POST has and which ends with the browser's session."""
    message = f"{purpose}/{session['csrf_token']}".encode()
    return hmac.new(current_app.config["SECRET_KEY"].encode(), message, "sha256").hexdigest()[:16]
