"""Importing a timetable: `reading` turns a file into entries, and `plan` brings the bookings in line."""
