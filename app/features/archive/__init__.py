"""Kept lectures: their pages, search, downloads and retention."""
