"""Routes between languages, and translation that starts before the sentence ends."""
