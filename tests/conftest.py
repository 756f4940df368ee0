import os

from hypothesis import settings

os.environ["AUDIMAX_SPEECH_MODEL"] = "openai/whisper-tiny"
os.environ["AUDIMAX_TRANSLATION_MODEL"] = "google-t5/t5-small"

pytest_plugins = ["tests.support.fixtures"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")
