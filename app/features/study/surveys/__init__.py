"""The exit poll, questionnaires and the lecturers' content questions."""
