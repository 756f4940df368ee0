"""The bundled lecture of `audimax serve --demo`."""

from pathlib import Path

RECORDING = Path(__file__).with_name("lecture.opus")
