"""How pages and sockets reach thousands of readers. It knows nothing of lectures."""
