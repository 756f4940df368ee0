from tests.web.conftest import browser, playwright, server, visit

__all__ = ["browser", "playwright", "server", "visit"]
