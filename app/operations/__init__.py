"""Running a campus: what staff and monitoring see, the check before each lecture, alerts, backups."""
