// Keeps the screen on. The browser takes the lock away whenever the page is hidden.

export const canStayAwake = "wakeLock" in navigator;
let wanted = false;
let lock = null;

async function apply() {
  const held = lock;
  lock = wanted && !document.hidden ? navigator.wakeLock?.request("screen").catch(() => null) : null;
  (await held)?.release();
}

export function stayAwake(awake) {
  if (awake === wanted) return;
  wanted = awake;
  apply();
}

document.addEventListener("visibilitychange", apply);
