import secrets

from flask import Flask

from app.campus import rights
from app.campus.accounts import oidc, routes
from app.campus.accounts.roles import EVERY_ROLE, signed_in_user
from app.campus.codes import Guesses
from app.core.context import provide
from app.core.i18n import N_
from app.core.pages import Link, add_link


def register(app: Flask) -> None:
    app.config["SETUP_TOKEN"] = secrets.token_urlsafe(24)
    app.jinja_env.globals["signed_in_user"] = signed_in_user
    app.register_blueprint(routes.blueprint)
    oidc.install(app)
    rights.install(app)
    provide(Guesses())
    add_link("main", Link(N_("Account"), "accounts.account", EVERY_ROLE, order=90))
