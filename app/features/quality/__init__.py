"""Quality that staff measure: lectures against their corrections, and ratings by volunteers."""
