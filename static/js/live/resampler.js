// From the device's rate to 16 kHz, through a windowed-sinc low-pass, so that nothing folds back.

export const RATE = 16000;
const PHASES = 128;
const ZERO_CROSSINGS = 24;
const PASSBAND = 0.92;

export class Resampler {
  constructor(inputRate) {
    this.step = inputRate / RATE;
    const cutoff = PASSBAND * Math.min(1, 1 / this.step);
    this.reach = Math.ceil(ZERO_CROSSINGS / cutoff);
    // One kernel for each position of an output sample between two input samples.
    this.kernels = Array.from({ length: PHASES + 1 }, (_unused, phase) =>
      Float32Array.from({ length: 2 * this.reach }, (_unused, tap) => {
        const distance = tap - this.reach + 1 - phase / PHASES;
        const angle = (Math.PI * distance) / this.reach;
        const blackman = 0.42 + 0.5 * Math.cos(angle) + 0.08 * Math.cos(2 * angle);
        return blackman * (distance ? Math.sin(Math.PI * cutoff * distance) / (Math.PI * distance) : cutoff);
      }),
    );
    this.pending = new Float32Array(this.reach);
    this.position = this.reach;
  }

  /** Calls `emit` with each output sample that `block` completes. */
  push(block, emit) {
    const input = new Float32Array(this.pending.length + block.length);
    input.set(this.pending);
    input.set(block, this.pending.length);
    for (; this.position + this.reach < input.length; this.position += this.step) {
      const whole = Math.floor(this.position);
      const kernel = this.kernels[Math.round((this.position - whole) * PHASES)];
      let sum = 0;
      for (let tap = 0, at = whole - this.reach + 1; tap < kernel.length; tap++) sum += kernel[tap] * input[at + tap];
      emit(sum);
    }
    const used = Math.max(Math.floor(this.position) - this.reach, 0);
    this.pending = input.subarray(used);
    this.position -= used;
  }
}
