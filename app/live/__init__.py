"""A lecture while it runs: its audio, its captions, its readers and its lecturer."""
