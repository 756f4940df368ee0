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
  const reason = status.state === "unavailable" ? [status.reason ?? _("The speech engine is starting.")] : [];
  return [...reason, ...(status.notices ?? [])];
}

export const isRunning = (status) => Boolean(status) && !["idle", "ended"].includes(status.state);
