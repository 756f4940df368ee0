// Reads lines aloud, with voices on the device only: the others send the text to their maker.

const MOST_WAITING = 4;
let waiting = 0;

export function voiceFor(lang) {
  const voices = globalThis.speechSynthesis?.getVoices() ?? [];
  return voices.find((voice) => voice.localService && voice.lang.split(/[-_]/)[0] === lang);
}

export function silence() {
  globalThis.speechSynthesis?.cancel();
  waiting = 0;
}

export function speak(text, lang) {
  const voice = voiceFor(lang);
  if (!voice) return;
  if (waiting >= MOST_WAITING) silence();
  const utterance = new SpeechSynthesisUtterance(text);
  // Faster while behind, since a translation is often longer than what was said.
  Object.assign(utterance, { voice, lang: voice.lang, rate: 1.05 + 0.15 * waiting++ });
  utterance.onend = () => (waiting = Math.max(waiting - 1, 0));
  speechSynthesis.speak(utterance);
}
