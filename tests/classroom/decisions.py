from tests.staff.decisions import OWN_LECTURER, READERS, TEAM, each

ROUTES = {
    "lost.tap": READERS,
    "lost.report": {"lecturer"},  # not even an administrator
    **each("chat", "mode read write vote", READERS),
    **each("moderation", "page read write moderate", TEAM),
    **each("moderation", "set_mode clear", OWN_LECTURER),
}
