"""Requests as a page's script sends them."""

JSON = {"Accept": "application/json"}


def get(person, path, **values):
    return person.get(path, query_string=values, headers=JSON).json


def post(person, path, **values):
    return person.http.post(path, data={"csrf_token": person.token(), **values}, headers=JSON).json
