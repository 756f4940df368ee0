"""Finds the features: each package in app/ is one, and joins in through files of fixed names.

schema.py    `migrations`, a sqlite-utils migration set
feature.py   `register(app)`, which adds blueprints, socket events, links and slots
locale/      its message catalogues, de.po and zh.po
"""

import importlib
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType

APP_DIR = Path(__file__).parent
ROOT = APP_DIR.parent


def feature_modules(name: str) -> Iterator[ModuleType]:
    """`live` comes first, since the others build on it."""
    for path in sorted(APP_DIR.glob(f"*/{name}.py"), key=lambda path: (path.parent.name != "live", path)):
        yield importlib.import_module(f"app.{path.parent.name}.{name}")
