"""What a lecture is and leaves behind: consent, text, audio, and their erasure."""
