"""Halls, courses and their bookings, and who may read or manage a course."""
