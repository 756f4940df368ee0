"""A reader process's view of lectures: their status from the main process, their lines from the live log."""

import gevent
from gevent.event import Event

from app.core.context import services
from app.core.i18n import _
from app.core.sockets import READ, hang_up
from app.core.transport.message_queue import Listener
from app.live.audience import audience
from app.live.reader_processes.messages import BEAT_S, AskStatus, CheckReaders, Report, Show
from app.live.status import Status
from engine.errors import AudimaxError
from engine.processes import Parent

STATUS_DUE_S = 5
GATHER_S = 0.05


class MainLectures:
    def __init__(self, queue: Listener, parent: Parent) -> None:
        self._audience = audience()
        self._socketio, self._queue, self._parent = services().socketio, queue, parent
        self._statuses: dict[int, Status] = {}
        self._asked: dict[int, Event] = {}
        self._changed: set[int] = set()
        self._has_news = Event()

    def status(self, course_id: int) -> Status:
        if course_id not in self._statuses:
            if not (answered := self._asked.get(course_id)):
                answered = self._asked[course_id] = Event()
                self._parent.send(AskStatus(course_id))
            answered.wait(STATUS_DUE_S)
        if not self._queue.all_stored:
            hang_up()  # the newest lines are in the main process's memory, and it will keep this reader
        if course_id not in self._statuses or not self._queue.all_stored:
            raise AudimaxError(_("Too many requests. Wait a few seconds."))
        return self._statuses[course_id]

    def readers_changed(self, course_id: int) -> None:
        self._changed.add(course_id)
        self._has_news.set()

    def obey(self, order: Show | CheckReaders) -> None:
        if isinstance(order, CheckReaders):
            self._audience.check_readers()
            return
        self._audience.send_status(order.course_id, order.status)
        if asked := self._asked.pop(order.course_id, None):
            asked.set()
        if asked or order.course_id in self._statuses:
            self._statuses[order.course_id] = order.status

    def tell_of_loss(self) -> None:
        self._socketio.server.emit("missed", {}, namespace=READ, ignore_queue=True)

    def keep_reporting(self) -> None:
        while True:
            if self._has_news.wait(BEAT_S):
                gevent.sleep(GATHER_S)
            self._has_news.clear()
            changed, self._changed, attended = self._changed, set(), self._audience.course_ids()
            languages = {
                course_id: list(self._audience.languages(course_id).items())
                if course_id in attended
                else None
                for course_id in changed
            }
            for course_id in changed - attended:  # the main process keeps only attended ones up to date
                self._statuses.pop(course_id, None)
            self._parent.send(Report(self._queue.works, languages))
