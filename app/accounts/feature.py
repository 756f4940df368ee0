import secrets

from flask import Flask
from flask_login import LoginManager

from app.accounts import oidc, routes, users
from app.accounts.roles import EVERY_ROLE
from app.context import db
from app.i18n import N_
from app.pages import Link, add_link


def register(app: Flask) -> None:
    app.config["SETUP_TOKEN"] = secrets.token_urlsafe(24)
    logins = LoginManager(app)
    logins.session_protection = None  # it would put a hash of address and browser into the cookie
    logins.user_loader(lambda token: users.user_by_session(db(), token))
    app.register_blueprint(routes.blueprint)
    oidc.install(app)
    add_link(app, "main", Link(N_("Account"), "accounts.account", EVERY_ROLE, order=90))
