"""After any change of rights: checks every microphone, console, hall computer and reader again.

The rules are in `app.campus.access` and `app.lectures.consent`. Nothing else cuts anybody off.
"""

from functools import partial

from app.campus import halls
from app.campus.rights import RightsChanged
from app.core.context import db
from app.core.i18n import _
from app.core.scheduler import scheduler
from app.lectures import consent
from app.lectures.erasure import erase
from app.lectures.events import Part
from app.lectures.records import get_lecture
from app.live import control, hall_microphone
from app.live.audience import audience
from app.live.senders import senders
from app.live.sessions import sessions


def check_everybody(_change: RightsChanged) -> None:
    for computer in list(senders().halls.values()):
        hall = halls.get_hall(db(), computer.hall_id)
        if hall is None or hall.key_hash != computer.key_hash:
            senders().dismiss(computer, "The hall's key has been revoked.")
    for session in sessions().all_running():
        if get_lecture(db(), session.lecture.id) is None:  # it began while its course was being deleted
            scheduler().soon(partial(erase, [session.lecture], Part.CONTENT))
        if not consent.may_capture(db(), session.lecture):
            control.stop(session)
    hall_microphone.tick()
    for console in list(senders().consoles.values()):
        if not console.standing():
            senders().dismiss(console, _("Sign in as a lecturer of this course."))
    audience().check_readers()
