"""Subcommands of `audimax` that belong to no web feature."""
