"""Media files of the kinds that lecturers bring."""

import io

import av
import numpy as np

RATE = 16_000
TONE = (8000 * np.sin(np.arange(3 * RATE) * 0.2)).astype("<i2")


def media(format, codec, samples=TONE, rate=44_100, layout="stereo", video=False, audio_from_s=0):
    file = io.BytesIO()
    with av.open(file, "w", format=format) as container:
        picture = container.add_stream("mpeg4", rate=5, width=32, height=32) if video else None
        sound = container.add_stream(codec, rate=rate, layout=layout) if codec else None
        if picture:
            for _ in range(5 * (audio_from_s + len(samples) // RATE)):
                black = av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), np.uint8), format="rgb24")
                container.mux(picture.encode(black))
            container.mux(picture.encode(None))
        if sound:
            frame = av.AudioFrame.from_ndarray(np.asarray(samples, "<i2")[None], format="s16", layout="mono")
            frame.sample_rate, frame.pts = RATE, audio_from_s * RATE
            container.mux(sound.encode(frame))
            container.mux(sound.encode(None))
    return file.getvalue()
