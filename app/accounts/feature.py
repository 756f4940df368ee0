import secrets

from flask import Flask
from flask_login import LoginManager

from app.accounts import routes, users
from app.context import db


def register(app: Flask) -> None:
    app.config["SETUP_TOKEN"] = secrets.token_urlsafe(24)
    logins = LoginManager(app)
    logins.session_protection = None  # it would put a hash of address and browser into the cookie
    logins.user_loader(lambda token: users.user_by_session(db(), token))
    app.register_blueprint(routes.blueprint)
