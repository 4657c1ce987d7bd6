// This browser's camera: opening it, letting go of it, and getting it back.
import { sendPictures } from "./pictures.js";

const RETRY_MS = 2000;
const TROUBLES = { NotAllowedError: "refused", SecurityError: "refused", NotFoundError: "missing" };

function constraints({ width, height, fps }) {
  const size = width || height ? { width: width || undefined, height: height || undefined } : { width: 640, height: 480 };
  return { video: { ...size, frameRate: fps || undefined } };
}

// Its state is off, asking, on, or a trouble: refused, missing, busy or lost.
export class Device {
  state = "off";
  #attempt = 0;
  #wanted;
  #track;
  #retry;

  constructor(onChange, onJpeg) {
    Object.assign(this, { onChange, onJpeg });
    navigator.permissions?.query({ name: "camera" }).then((permission) => {
      this.permission = permission; // or it may be collected, and say nothing
      permission.onchange = () => this.state === "refused" && permission.state !== "denied" && this.open(this.#wanted);
    }, () => {}); // not every browser tells of this permission; the button serves there
  }

  open(wanted) {
    this.#wanted = wanted;
    this.#become("asking");
    this.#use();
  }

  close() {
    if (this.state !== "off") this.#become("off");
  }

  // Ends whatever went before: the track, a retry, or a question that is still unanswered.
  #become(state, track) {
    this.#attempt += 1;
    this.#track?.stop();
    clearTimeout(this.#retry);
    [this.state, this.#track] = [state, track];
    this.onChange(state);
  }

  async #use() {
    let attempt = this.#attempt, trouble = "lost";
    try {
      const [track] = (await navigator.mediaDevices.getUserMedia(constraints(this.#wanted))).getVideoTracks();
      if (attempt !== this.#attempt) return track.stop();
      this.#become("on", track);
      attempt = this.#attempt;
      await sendPictures(track, this.onJpeg);
    } catch (error) {
      if (this.state !== "on") trouble = TROUBLES[error.name] ?? "busy";
    }
    if (attempt !== this.#attempt) return;
    this.#become(trouble);
    if (trouble !== "refused") this.#retry = setTimeout(() => this.#use(), RETRY_MS);
  }
}
