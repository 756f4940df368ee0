"""What other features can listen to."""

from blinker import Namespace

passage_cut = Namespace().signal("passage_cut")
"""With `cut`, and the main database as its sender, so that copies of the passage's text go too.

A restore sends it with no app around it, so connect to it when `schema.py` is imported.
"""
