from flask import Flask

from app.classroom import chat_pages, lost, lost_pages, messages, moderation_pages
from app.classroom.chat import Chat
from app.pages import fill_slot
from app.sweeping import sweep_hourly


def register(app: Flask) -> None:
    app.extensions["chat"], app.extensions["lost"] = Chat(), lost.Lost()
    sweep_hourly(app, lost.sweep, messages.sweep)
    for pages in (chat_pages, moderation_pages, lost_pages):
        app.register_blueprint(pages.blueprint)
    app.jinja_env.globals.update(
        chat_mode=messages.mode_of,
        is_own_lecturer=lost.is_own_lecturer,
        longest_message={False: chat_pages.LONGEST_MESSAGE, True: chat_pages.LONGEST_ANSWER},
    )
    fill_slot(app, "reader_tools", "classroom/reader_tools.html")
    fill_slot(app, "reader_after", "classroom/reader_chat.html")
    fill_slot(app, "console_figures", "classroom/console_figure.html")
    fill_slot(app, "console", "classroom/team_chat.html")
    fill_slot(app, "course_before", "classroom/chat_card.html")
    fill_slot(app, "course", "classroom/lost_card.html")
