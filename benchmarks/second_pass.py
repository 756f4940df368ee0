"""What the second pass gains over the live captions, from audio as it is kept.

--live is a folder with each clip's live captions as LANG-NAME.jsonl. Those that it lacks are made on a
simulated clock, with a pass each half second, and saved there.
"""

import tempfile
from pathlib import Path

import clips
import jiwer
import msgspec
import sacrebleu

from app.features.recordings.pieces import PIECE
from app.features.recordings.revising import revised
from app.lectures import audio_files
from app.lectures.transcript import as_kept
from engine.audio import read_audio
from engine.bus import messages as bus
from engine.caption import Caption
from engine.models.device import choose_device
from engine.settings import EngineSettings
from engine.speech.loading import load_recording_model
from engine.speech.recording import transcribe_piece


def live_lines(clip, pcm, log):
    if not log.exists():
        log.write_bytes(msgspec.json.Encoder().encode_lines(clips.play(pcm, clip.parent.name)))
    captions = msgspec.json.Decoder(Caption).decode_lines(log.read_bytes())
    return [as_kept(c) for c in captions if c.final and not c.source and (c.text or c.mark)]


def hear_again(pcm, lang, whisper, folder):
    raw, opus = folder / "kept.pcm", folder / "kept.opus"
    raw.write_bytes(pcm[: 2 * PIECE])
    audio_files.compress(raw, opus, [])
    return transcribe_piece(bus.Transcribe("job", lang, 0, audio_files.read_opus(opus, 0, PIECE)), whisper)


def main():
    parser = clips.parser(__doc__, ["en/talk-*", "de/read-*", "en/casual", "de/wiki", "fr/wiki", "es/wiki"])
    parser.add_argument("--live", type=Path, required=True)
    parser.add_argument("--bad-room", action="store_true")
    options, settings = parser.parse_args(), EngineSettings()
    measure, rows = clips.yardstick(options), []
    whisper = load_recording_model(settings, choose_device(settings)).whisper
    options.live.mkdir(exist_ok=True)
    for pattern in options.clips:
        texts = {"said": [], "live": [], "heard again": [], "second pass": []}
        for clip in clips.find(options.corpus, pattern):
            lang = clip.parent.name
            with tempfile.TemporaryDirectory() as folder:
                heard = clips.in_bad_room(clip, options.corpus, Path(folder)) if options.bad_room else clip
                pcm = b"".join(read_audio(heard))
                lines = live_lines(clip, pcm, options.live / f"{lang}-{clip.stem}.jsonl")
                answer = hear_again(pcm, lang, whisper, Path(folder))
            merged = {line.id: line for line in [*lines, *revised(lines, answer, 0)]}
            texts["said"].append(measure.reference(clip, lang))
            for name, version in (
                ("live", lines),
                ("heard again", answer.lines),
                ("second pass", merged.values()),
            ):
                texts[name].append(" ".join(line.text for line in version))
        words = {name: [" ".join(measure.normalise(t, lang)) for t in each] for name, each in texts.items()}
        row = {"clips": pattern, "words": sum(len(said.split()) for said in words["said"])}
        for name in list(texts)[1:]:
            row[f"WER {name}"] = round(100 * jiwer.wer(words["said"], words[name]), 1)
        for name in ("live", "second pass"):
            row[f"cased chrF {name}"] = round(sacrebleu.corpus_chrf(texts[name], [texts["said"]]).score, 1)
        rows.append(row)
    clips.print_table(rows)


if __name__ == "__main__":
    main()
