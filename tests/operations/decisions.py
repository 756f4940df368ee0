from tests.staff.decisions import ADMINISTRATOR, each

ROUTES = {
    **each("staff_operations", "show test_alert", ADMINISTRATOR),
    **each("metrics", "scrape", set()),  # it takes a token, and no account has that
}
