"""Steering recognition towards a course's own terms."""
