"""Recordings become text: those that lecturers upload, and kept audio in a second pass."""
