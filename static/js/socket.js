import { io } from "../vendor/socket.io-client-4.8.4.js";

/** A socket that keeps coming back until the server refuses it, which `onRefused` is told. */
export function connect(namespace, auth, onRefused, options = {}) {
  const socket = io(namespace, {
    auth,
    transports: ["websocket", "polling"],
    tryAllTransports: true,
    // A reader's connection is its own and says so, since the server may give it to another process.
    forceNew: true,
    query: namespace === "/read" ? { reader: 1 } : {},
    reconnectionDelayMax: 3000,
    ...options,
  });
  socket.on("connect_error", (error) => socket.active || onRefused(error.message));
  socket.on("disconnect", (reason) => reason === "io server disconnect" && socket.connect());
  return socket;
}
