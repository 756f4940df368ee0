"""`audimax loadtest`: a real server on loopback, with this process as its engine, halls and readers."""
