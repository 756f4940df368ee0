"""How students answer back: "I'm lost" and the course chat."""
