from flask import Flask

from app.campus import rights
from app.core.context import provide, settings
from app.core.scheduler import MINUTE_S, scheduler
from app.lectures import erasure, retention
from app.lectures.audio import RETRY_EVERY_S, AudioStore
from app.lectures.translations import Translations


def register(_app: Flask) -> None:
    provide(AudioStore(settings().data))
    provide(Translations())
    rights.rest_on("consents", "replaced_at, withdrawn_at")
    scheduler().every(MINUTE_S, retention.expire)
    scheduler().every(RETRY_EVERY_S, erasure.finish)
