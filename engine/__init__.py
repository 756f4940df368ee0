"""Speech recognition and translation. Knows nothing of Flask, SQLite, halls or people."""

import os

# Both are read when their library loads. Idle threads that spin take the core from those with work:
# NumPy's after each spectrogram, and OpenMP's while the decoder, which is bound by memory, runs.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("GOMP_SPINCOUNT", "10000")
# ONNX Runtime, which runs the voice detector, otherwise reports to its maker.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
