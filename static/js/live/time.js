// Times as students read them, by the server's clock: a phone's own may be minutes off.
import { _, locale } from "../page.js";

let aheadMs = 0;

export function setServerTime(seconds) {
  aheadMs = seconds * 1000 - Date.now();
}

export const serverNow = () => (Date.now() + aheadMs) / 1000;

export function duration(seconds) {
  const whole = Math.floor(seconds);
  const two = (number) => String(number).padStart(2, "0");
  const minutes = Math.floor(whole / 60);
  return `${minutes < 60 ? minutes : `${Math.floor(minutes / 60)}:${two(minutes % 60)}`}:${two(whole % 60)}`;
}

const relative = new Intl.RelativeTimeFormat(locale);

export function startedAgo(moment) {
  const minutes = Math.floor((serverNow() - moment) / 60);
  return minutes < 1 ? _("just started") : _("started %(ago)s", { ago: relative.format(-minutes, "minute") });
}

export function campusTime(moment, timeZone, options = {}) {
  const format = { hour: "2-digit", minute: "2-digit", hourCycle: "h23", timeZone, ...options };
  return new Date(moment * 1000).toLocaleString(locale, format);
}

export const seconds = (value) =>
  value.toLocaleString(locale, { style: "unit", unit: "second", unitDisplay: "narrow", minimumFractionDigits: 1 });
