"""The staff's pages: halls, courses, people, the timetable, notices, and the site's legal texts."""
