// A course's status in words.
import { _, setText } from "../page.js";

export function stateLabel(status, online) {
  if (!online) return [status ? _("Reconnecting…") : _("Connecting…"), "warning"];
  if (status.state === "live" && status.catching_up) return [_("Catching up"), "warning"];
  return {
    idle: [_("Not started"), ""],
    live: [_("Live"), "good live"],
    paused: [_("Paused"), "warning"],
    no_sound: [_("No sound from the hall"), "warning"],
    unavailable: [_("Not available"), "error"],
    ended: [_("Ended"), ""],
  }[status.state];
}

export function showState(badge, status, online) {
  const [label, className] = stateLabel(status, online);
  setText(badge, label);
  badge.className = `badge ${className}`;
}

export function outageNotices(status) {
  const full = _("Too many lectures need captions at once. Captions begin here as soon as there is room, and catch up on what was said.");
  const reason = status.full ? full : (status.reason ?? _("The speech engine is starting."));
  return [...(status.state === "unavailable" ? [reason] : []), ...(status.notices ?? [])];
}

export const isRunning = (status) => Boolean(status) && !["idle", "ended"].includes(status.state);
