// Refuses what is too large before it is sent, and shows that a file is being read.
import { _ } from "../page.js";

for (const form of document.querySelectorAll("[data-largest-mb]")) {
  const [input, button] = [form.elements.file, form.querySelector("button")];
  const label = button.textContent;
  const size = Number(form.dataset.largestMb);
  input.onchange = () => {
    const bytes = [...input.files].reduce((sum, file) => sum + file.size, 0);
    input.setCustomValidity(bytes > size * 2 ** 20 ? _("Send at most %(size)s MB at a time.", { size }) : "");
    input.reportValidity();
  };
  form.onsubmit = () => Object.assign(button, { disabled: true, textContent: _("Reading…") });
  addEventListener("pageshow", () => Object.assign(button, { disabled: false, textContent: label }));
}
