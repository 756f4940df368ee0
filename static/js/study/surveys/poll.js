// A poll that shows one question at a time, each answered by one tap.
import { element } from "../../page.js";

// A new question's buttons appear under the finger, where the second half of a double click or tap would
// hit them. So they wait as long as the slowest double click takes, which reading the question does too.
const DOUBLE_CLICK_MS = 900;

/** Resolves to the answers once `send` has taken them, or to null if the student closes it. */
export function runPoll(panel, send, { known = {}, signal, focus = false } = {}) {
  const answers = { ...known };
  const steps = [...panel.querySelectorAll("fieldset")].filter((step) => !(step.name in known));
  const part = (name) => panel.querySelector(`[data-${name}]`);
  const buttons = panel.querySelectorAll("button");
  const setEnabled = (enabled) => buttons.forEach((button) => (button.disabled = !enabled));
  let at = 0;

  function show(index, takeFocus = true) {
    at = index;
    for (const step of panel.querySelectorAll("fieldset")) step.hidden = step !== steps[at];
    part("progress").textContent = `${at + 1}/${steps.length}`;
    part("back").hidden = at === 0;
    if (takeFocus) steps[at].focus();
    setEnabled(false);
    setTimeout(setEnabled, DOUBLE_CLICK_MS, true);
  }

  panel.hidden = false;
  show(0, focus);
  return new Promise((resolve) => {
    signal?.addEventListener("abort", () => resolve(null));
    part("close").onclick = () => resolve(null);
    panel.onkeydown = ({ key }) => key === "Escape" && resolve(null);
    part("back").onclick = () => show(at - 1);
    for (const button of panel.querySelectorAll("fieldset button")) {
      button.onclick = async () => {
        answers[steps[at].name] = button.value;
        if (at + 1 < steps.length) return show(at + 1);
        setEnabled(false);
        const { error } = await send(answers);
        part("error").textContent = error ?? "";
        if (error) setEnabled(true);
        else resolve(answers);
      };
    }
  });
}

export function say(panel, text) {
  panel.replaceChildren(element("p", { className: "poll-said" }, text));
  panel.hidden = false;
  return new Promise((resolve) => setTimeout(resolve, 1500));
}
