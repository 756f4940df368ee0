"""A small deck, and a lecturer who hands it in."""

import io

from tests.glossary import samples

PAGES = [
    ["Spectral methods", "The eigenvalues of the Laplacian describe a graph."],
    ["Random walks", "A walker picks a neighbour by chance.", "Mixing takes many steps."],
    ["Colouring", "Four colours suffice for planar maps."],
    ["Flows", "The maximum flow equals the minimum cut.", "Pipes have capacities."],
]
TALK = [
    "Today we compute the eigenvalues of the Laplacian.",
    "Imagine a walker who goes to a random neighbour.",
    "How many colours does a planar map need?",
    "Water flows through pipes up to their capacities.",
]
PDF = samples.as_pdf(PAGES)


def upload(lecturer, course, content=PDF, name="week 1.pdf", **form):
    """Returns the page that the lecturer sees afterwards."""
    path = f"/teach/{course.id}/slides"
    form |= {"csrf_token": lecturer.token(), "file": (io.BytesIO(content), name)}
    headers = {"Referer": f"http://localhost{path}"}
    return lecturer.http.post(path, data={"for": "now"} | form, headers=headers, follow_redirects=True).text
