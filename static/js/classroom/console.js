// How many students are lost right now. The server tells only those who may know.
import { socket } from "../live/console.js";
import { byId, setText } from "../page.js";

function show({ count }) {
  setText(byId("lost-count"), String(count));
  byId("lost-count").classList.toggle("some", count > 0);
}

socket.on("lost", show);
socket.on("connect", () => show({ count: 0 }));
