// Runs on the audio thread, which keeps its pace in a hidden tab. Posts 16 kHz samples.
import { Resampler } from "./resampler.js";

const CHUNK = 1024;

registerProcessor(
  "capture",
  class extends AudioWorkletProcessor {
    resampler = new Resampler(sampleRate);
    chunk = new Int16Array(CHUNK);
    filled = 0;

    process([[mono]]) {
      if (mono) this.resampler.push(mono, this.collect);
      return true;
    }

    collect = (sample) => {
      this.chunk[this.filled++] = Math.round(32767 * Math.max(-1, Math.min(1, sample)));
      if (this.filled < CHUNK) return;
      this.port.postMessage(this.chunk, [this.chunk.buffer]);
      [this.chunk, this.filled] = [new Int16Array(CHUNK), 0];
    };
  },
);
