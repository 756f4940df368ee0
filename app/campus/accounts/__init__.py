"""Who may sign in, and as what. Students have no account."""
