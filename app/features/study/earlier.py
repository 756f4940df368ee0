"""The earlier field test's figures, which stand beside ours."""

from typing import NamedTuple

from app.core.i18n import N_

SOURCE = N_(
    "The earlier figures are from the lecture translation field test at KIT in 2014–15, as given in the "
    "EU-BRIDGE final evaluation report (2015): 22 students, a scale from 1 to 5, questions in other words. "
    "Its foreign students rated the transcript 3.40 and the translation 2.67."
)
UNDERSTANDING = N_(
    "In an earlier study, listeners got 0.64 of the answers right with a system, and 0.74 with an "
    "interpreter. They had other speeches and other questions."
)


class Item(NamedTuple):
    name: str
    everyone: float
    foreign: float


ITEMS = {
    "impression": Item(N_("General impression"), 3.21, 3.00),
    "layout": Item(N_("Clear layout"), 4.27, 4.40),
    "expected": Item(N_("Works as expected"), 2.73, 2.00),
    "following": Item(N_("Makes the lecture easier to follow"), 2.81, 2.00),
    "transcript_delay": Item(N_("Delay of the transcript"), 2.62, 2.80),
    "translation_delay": Item(N_("Delay of the translation"), 2.87, 2.25),
}
