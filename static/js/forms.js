// For every page with a form. The server lets each act once, and fills in one that it has refused.

// Whoever comes back to a page and sends its form again means it.
addEventListener("pageshow", ({ persisted }) => {
  if (!persisted) return;
  for (const id of document.getElementsByName("form_id")) id.value = crypto.getRandomValues(new Uint32Array(4)).join("");
});

const dialog = document.querySelector("dialog[data-refused]");
if (dialog) {
  const form = dialog.querySelector("form[method=post]");
  form.before(...document.querySelectorAll(".message.error[role=alert]:not([id])"));
  dialog.showModal();
}
