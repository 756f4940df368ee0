"""Where the installed folders are."""

from pathlib import Path

APP_DIR = Path(__file__).parents[1]
ROOT = APP_DIR.parent
