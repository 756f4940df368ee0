"""Accounts, courses, halls, bookings and glossaries, and who may do what with them."""
