// A double click, a double tap or a held key counts once, though the first press changes what lies under the second.

const BLOCKED_MS = 1000;
const CONTROLS = "button, input";

/**
 * After a press of one of `area`'s buttons, none of its controls can be pressed for a moment. Each further press
 * prolongs that, unless `isUrgent` says so of its button. Returns a function that starts such a moment.
 */
export function ignoreRepeatedPresses(area, isUrgent) {
  let timer = null;

  // Not `disabled`, which would take the focus away.
  function mark() {
    for (const control of area.querySelectorAll(CONTROLS)) control.ariaDisabled = timer ? "true" : null;
  }

  function block() {
    clearTimeout(timer);
    timer = setTimeout(() => {
      timer = null;
      mark();
    }, BLOCKED_MS);
    mark();
  }

  function onClick(event) {
    if (!event.target.closest(CONTROLS)) return;
    const button = event.target.closest("button");
    const repeated = timer || (button && event.detail === 2); // the system's double click may be slower still
    if (repeated) {
      event.preventDefault();
      event.stopPropagation();
    }
    if (button && !(repeated && isUrgent(button))) block();
  }

  area.addEventListener("click", onClick, { capture: true });
  return block;
}
