// Not a module: it must run before the first paint, or a dark page would flash white.
try {
  document.documentElement.dataset.theme = JSON.parse(localStorage.getItem("audimax.theme")) ?? "auto";
} catch {
  // Storage is switched off.
}
