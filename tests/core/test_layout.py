"""The rules of the layout that import-linter cannot see."""

import re

from app import factory
from app.core.paths import APP_DIR
from app.operations.data_folder import SCHEMAS, TABLES

WRITE = re.compile(
    r"""(?:UPDATE|INTO|DELETE\s+FROM)\s+(\w+)|\b(?:insert|update)\(\s*[\w.()]+,\s*"(\w+)"|table\("(\w+)"\)"""
)


def owner(path):
    first, second, *_rest = *path.relative_to(APP_DIR).parts, ""
    return second if first == "features" else first


def test_every_feature_and_schema_is_listed():
    assert {each.__file__ for each in factory.FEATURES} == set(
        map(str, APP_DIR.glob("features/*/feature.py"))
    )
    assert {each.__file__ for each in SCHEMAS} == set(map(str, APP_DIR.rglob("schema.py")))


def test_only_its_owner_writes_to_a_table():
    owners = {name: owner(APP_DIR / each.__file__) for each in SCHEMAS for name in each.TABLES}
    writes = {
        (owner(path), "".join(found))
        for path in APP_DIR.rglob("*.py")
        if path.name != "schema.py"
        for found in WRITE.findall(path.read_text())
    }
    assert {("lectures", "lectures"), ("lectures", "cuts"), ("campus", "courses")} <= writes
    assert {(writer, table) for writer, table in writes if owners.get(table, writer) != writer} == set()


def test_no_trigger_is_stored(campus):
    assert campus.db.triggers == []


def test_every_column_has_one_rule_for_a_restore(campus):
    declared = {name: sorted(f"{rule.as_backed_up} {rule.as_now}".split()) for name, rule in TABLES.items()}
    stored = {
        table.name: sorted(column.name for column in table.columns if not column.is_pk)
        for table in campus.db.tables
        if "sqlite_" not in table.name
    }
    assert declared == stored, "see TABLES in the owner's schema.py"
