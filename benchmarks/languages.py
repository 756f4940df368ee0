"""Recordings and live captions of German and English in turn, with German named as the language.

The turns are cut from --clips, a German one and an English one, at a pause or the end of a sentence.
With --single, each clip is heard whole, and any line in another language is a false change.
"""

import json

import clips
import jiwer
import numpy as np

from engine.caption import SAMPLE_RATE
from engine.models.device import choose_device
from engine.settings import EngineSettings
from engine.speech.loading import load_recording_model
from engine.speech.recording import transcribe

TURNS_S = 16, 12, 10, 20, 14, 7, 8
BREATH_S, NOISE_BELOW_DB = 0.2, 25


def in_turn(found):
    """The samples, the text, and each turn's start and language."""
    sources = [
        (c.parent.name, clips.samples(c), json.loads(c.with_suffix(".words.json").read_bytes()))
        for c in found
    ]
    firsts, sound, said, turns = [0] * len(sources), np.zeros(0), [], []
    for number, seconds in enumerate(TURNS_S):
        row = number % len(sources)
        (lang, samples, words), first = sources[row], firsts[row]
        start_s = words[first - 1][1] + 0.08 if first else 0
        last = next(
            at
            for at, (word, end_s) in enumerate(words)
            if end_s > start_s + seconds - 2 and (word[-1] in ".?!," or words[at + 1][1] - end_s > 0.7)
        )
        turn = samples[int(start_s * SAMPLE_RATE) : int((words[last][1] + 0.12) * SAMPLE_RATE)]
        turns.append((len(sound) / SAMPLE_RATE, lang))
        sound = np.concatenate([sound, turn / turn.std() * 0.05, np.zeros(int(BREATH_S * SAMPLE_RATE))])
        said += [word for word, _ in words[first : last + 1]]
        firsts[row] = last + 1
    return sound.clip(-1, 1), " ".join(said), turns


def main():
    parser = clips.parser(__doc__, ["de/read-2", "en/talk-2"])
    for flag in ("--live", "--room", "--single"):
        parser.add_argument(flag, action="store_true")
    options, settings = parser.parse_args(), EngineSettings()
    measure, rows = clips.yardstick(options), []
    found = [clip for pattern in options.clips for clip in clips.find(options.corpus, pattern)]
    whisper = None if options.live else load_recording_model(settings, choose_device(settings)).whisper
    if options.single:
        cases = [(clips.samples(c), measure.reference(c, c.parent.name), [(0, c.parent.name)]) for c in found]
    else:
        cases = [in_turn(found)]
    for sound, said, turns in cases:
        lang, expected, pcm = turns[0][1], ("de", "en", turns[0][1]), (sound * 32767).astype("<i2").tobytes()
        if options.room:
            pcm = clips.across_a_room(sound, options.corpus, NOISE_BELOW_DB)
        captions = (
            transcribe([pcm], lang, whisper, (), expected) if whisper else clips.play(pcm, lang, expected)
        )
        lines = [caption for caption in captions if caption.final]
        right = [
            line.lang == max(turn for turn in turns if turn[0] <= max(word.end - 0.1, 0))[1]
            for line in lines
            for word in line.words
        ]
        texts = [" ".join(measure.normalise(text, lang)) for text in (said, " ".join(c.text for c in lines))]
        rows.append(
            {
                "language": lang,
                "words": len(texts[0].split()),
                "WER": round(100 * jiwer.wer(*texts), 1),
                "words in the spoken language": f"{np.mean(right):.0%}",
                "marked as unexpected": sum(line.mark == "language" for line in lines),
            }
        )
    clips.print_table(rows)


if __name__ == "__main__":
    main()
