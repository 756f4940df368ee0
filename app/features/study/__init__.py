"""The field study: anonymous usage, surveys, and the figures that staff see."""
