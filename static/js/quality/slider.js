// A slider that nobody has touched is no rating.

const slider = document.querySelector("[name=score]");
const next = document.getElementById("next");

next.disabled = !("rated" in slider.dataset);
for (const type of ["input", "pointerdown"]) {
  slider.addEventListener(type, () => {
    next.disabled = false;
  });
}
