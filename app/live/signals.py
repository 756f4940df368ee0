"""What other features can listen to. Each is sent in an app context, with the `Live` as its sender."""

from blinker import Namespace

_signals = Namespace()

lecture_starting = _signals.signal("lecture_starting")
"""With `lecture`, just before its stream is opened."""
lecture_ended = _signals.signal("lecture_ended")
"""With `lecture`, once its last line is final and, where the text is kept, in `kept_lines`."""
line_final = _signals.signal("line_final")
"""With `lecture` and `caption`, once for each spoken line, when it is final. It may be empty or a mark."""
line_revised = _signals.signal("line_revised")
"""With `lecture` and `caption`, for each change to a line that was final: a correction, a cut, a
translation that is emptied (and not final) because its spoken line changed, and its new text."""
consent_withdrawn = _signals.signal("consent_withdrawn")
"""With `lecture_ids` and `purpose`, so that whatever was derived from them is deleted too."""
engine_event = _signals.signal("engine_event")
"""With `event`, for each one that is not about a lecture's stream: answers to others' jobs, `Ready`."""
ticked = _signals.signal("ticked")
"""Once a second."""
