"""Recordings that a worker transcribes piece by piece, on spare capacity."""
