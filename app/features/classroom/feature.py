from flask import Flask

from app.core.context import provide
from app.core.pages import fill_slot
from app.core.scheduler import HOUR_S, scheduler
from app.features.classroom import chat_pages, lost, lost_pages, messages, moderation_pages
from app.features.classroom.chat import Chat
from app.features.classroom.translations import Translations


def register(app: Flask) -> None:
    provide(Chat())
    provide(Translations())
    provide(lost.Lost())
    scheduler().every(HOUR_S, lost.sweep)
    scheduler().every(HOUR_S, messages.sweep)
    for pages in (chat_pages, moderation_pages, lost_pages):
        app.register_blueprint(pages.blueprint)
    app.jinja_env.globals.update(
        feedback_days=max(lost.KEPT_DAYS, messages.KEPT_DAYS),
        chat_mode=messages.mode_of,
        is_own_lecturer=lost.is_own_lecturer,
        longest_message={False: chat_pages.LONGEST_MESSAGE, True: chat_pages.LONGEST_ANSWER},
    )
    fill_slot("reader_tools", "classroom/reader_tools.html")
    fill_slot("reader_after", "classroom/reader_chat.html")
    fill_slot("console_figures", "classroom/console_figure.html")
    fill_slot("console", "classroom/team_chat.html")
    fill_slot("course_before", "classroom/chat_card.html")
    fill_slot("course", "classroom/lost_card.html")
