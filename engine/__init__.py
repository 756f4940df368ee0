"""Speech recognition and translation. Knows nothing of Flask, SQLite, halls or people."""
