"""The field study: anonymous usage, and the figures that staff see."""
