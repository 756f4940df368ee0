from flask import Flask

from app.api import routes
from app.context import settings
from app.pages import fill_slot


def register(app: Flask) -> None:
    app.register_blueprint(routes.blueprint)
    app.jinja_env.globals.update(api_address=routes.address, embed_origins=settings().embed_origins.split())
    fill_slot(app, "course", "api/card.html")
