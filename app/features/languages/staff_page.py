"""Which models translate which languages, why a preferred one does not, and what students ask for."""

from itertools import groupby

from flask import Blueprint, render_template

from app.campus.accounts.roles import TEACHING, roles_required
from app.core.engine_state import engine_state
from app.features.languages import requests

blueprint = Blueprint("languages", __name__)


@blueprint.get("/languages")
@roles_required(*TEACHING)
def overview() -> str:
    ready = engine_state().ready
    routes = sorted(
        ready.routes if ready else (), key=lambda route: (route.source not in ("de", "en"), route.source)
    )
    spoken = [(source, list(group)) for source, group in groupby(routes, lambda route: route.source)]
    return render_template("languages/overview.html", ready=ready, spoken=spoken, asked=requests.counts())
