// The console's menu of microphones, and its level meter.
import { _, byId, element, stored } from "../page.js";
import { Microphone } from "./microphone.js";

export const HALL = "hall";
const menu = byId("microphone");
let listed = "";
let loudness = 0;

export async function listMicrophones(withHall, deviceInUse) {
  const devices = (await Microphone.devices()).map((device) => [device.deviceId, device.label]);
  const choices = [...(withHall ? [[HALL, _("The hall’s microphone")]] : []), ["", _("This device’s default")], ...devices];
  if (JSON.stringify(choices) === listed) return;
  listed = JSON.stringify(choices);
  menu.replaceChildren(...choices.map(([value, label]) => element("option", { value }, label)));
  menu.value = [deviceInUse, HALL, stored.get("microphone"), ""].find((value) => choices.some(([id]) => id === value));
}

export function showLevel(peak) {
  loudness = Math.max(peak, 0.7 * loudness);
  byId("level").value = 20 * Math.log10(loudness + 1e-6);
}

export function clearLevel() {
  loudness = 0;
  showLevel(0);
}
