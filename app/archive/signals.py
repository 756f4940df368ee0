"""What other features can listen to. Each is sent in an app context, with the `Live` as its sender."""

from blinker import Namespace

_signals = Namespace()

lecture_deleted = _signals.signal("lecture_deleted")
"""With `lecture`, after its rows are gone, so that files and jobs go too."""
audio_expired = _signals.signal("audio_expired")
"""With `lecture`, after its audio was deleted for its age. The text stays."""
lecture_opened = _signals.signal("lecture_opened")
"""With `lecture`, in the request for its page."""
searched = _signals.signal("searched")
"""With `course_id`, which is None for a search of all courses, and `found`. Never with the words."""
downloaded = _signals.signal("downloaded")
"""With `lecture`, `format` and `lang`, which is None for the words as spoken."""
