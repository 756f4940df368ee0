class AudimaxError(Exception):
    """A failure whose message names the cause in one line that a user can act on."""
