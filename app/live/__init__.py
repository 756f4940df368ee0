"""Running lectures: their streams, senders and readers, and the hall's microphone."""
