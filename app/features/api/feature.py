from flask import Flask

from app.core.context import settings
from app.core.pages import fill_slot
from app.features.api import routes


def register(app: Flask) -> None:
    app.register_blueprint(routes.blueprint)
    app.jinja_env.globals.update(api_address=routes.address, embed_origins=settings().embed_origins.split())
    fill_slot("course", "api/card.html")
