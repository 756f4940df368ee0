from tests.staff.decisions import OWN_LECTURER, each

# Uploading is consenting, which no assistant does for a lecturer.
ROUTES = each("recordings", "page progress begin receive remove change", OWN_LECTURER)
