// This device's microphone, as chunks of 16 kHz samples.
import { _ } from "../page.js";

const WORKLET = new URL("worklet.js", import.meta.url);

export class Microphone {
  /** Of the open one; "" for the default. */
  deviceId = null;
  #context = null;
  #stream = null;

  constructor(onChunk, onLost) {
    Object.assign(this, { onChunk, onLost });
    fetch(WORKLET).then((response) => response.text(), () => {}); // into the cache, so that opening needs no network
    // iOS suspends a context for a call, and lets only a tap wake it.
    addEventListener("click", () => this.#context?.resume());
  }

  get isOpen() {
    return Boolean(this.#stream);
  }

  /** Why no microphone can work on this page, if so. */
  static obstacle() {
    if (isSecureContext) return null;
    return _("Browsers allow a microphone only over HTTPS or on localhost. Open this page on the server itself, at http://localhost, or ask your administrator for its https:// address.");
  }

  /** Names are known only once the microphone has been allowed. */
  static async devices() {
    const devices = (await navigator.mediaDevices?.enumerateDevices()) ?? [];
    return devices.filter((device) => device.kind === "audioinput" && device.label && device.deviceId !== "default");
  }

  /** Call it from a click, which Safari needs. Throws an error whose message says what to do. */
  async open(deviceId) {
    if (deviceId === this.deviceId) return;
    if (Microphone.obstacle()) throw new Error(Microphone.obstacle());
    const context = new AudioContext(); // at the device's own rate: Firefox refuses others
    context.resume();
    let stream;
    try {
      const raw = { autoGainControl: false, echoCancellation: false, noiseSuppression: false };
      stream = await navigator.mediaDevices.getUserMedia({ audio: deviceId ? { ...raw, deviceId: { exact: deviceId } } : raw });
      await context.audioWorklet.addModule(WORKLET);
    } catch (error) {
      release(context, stream);
      throw new Error(explain(error));
    }
    this.close();
    const node = new AudioWorkletNode(context, "capture", { channelCount: 1, channelCountMode: "explicit" });
    node.port.onmessage = ({ data }) => context === this.#context && this.onChunk(data);
    context.createMediaStreamSource(stream).connect(node).connect(context.destination);
    context.onstatechange = () => context.state === "interrupted" && context.resume();
    stream.getAudioTracks()[0].onended = () => {
      this.close();
      this.onLost();
    };
    [this.#context, this.#stream, this.deviceId] = [context, stream, deviceId];
  }

  close() {
    release(this.#context, this.#stream);
    this.#context = this.#stream = this.deviceId = null;
  }
}

function release(context, stream) {
  for (const track of stream?.getTracks() ?? []) track.stop();
  context?.close();
}

function explain(error) {
  switch (error.name) {
    case "NotAllowedError":
      return _("The microphone is blocked for this page. Allow it beside the address bar, then try again.");
    case "NotFoundError":
    case "OverconstrainedError":
      return _("The microphone was not found. Plug it in or choose another, then try again.");
    case "NotReadableError":
      return _("Another program is using the microphone. Close it, then try again.");
    default:
      return _("The microphone could not be opened: %(cause)s", { cause: error.message });
  }
}
