"""Clients that cost a few microseconds a message, since they share the machine with the server."""

import asyncio
import re
import time
from collections.abc import Callable
from http.cookies import SimpleCookie
from typing import Any
from urllib.parse import urlencode

from msgspec import json
from websockets.frames import Frame, Opcode
from websockets.utils import generate_key

from engine.errors import AudimaxError

HOST = "127.0.0.1"
_BUFFER = memoryview(bytearray(256 * 1024))
_PONG = Frame(Opcode.TEXT, b"3").serialize(mask=True)


class Browser:
    """One person's address and cookies. The address is forwarded, as by a reverse proxy."""

    def __init__(self, port: int, address: str) -> None:
        self.port, self._address, self.cookies = port, address, SimpleCookie()

    def head(self, method: str, path: str, *headers: str) -> bytes:
        cookies = "; ".join(f"{name}={morsel.value}" for name, morsel in self.cookies.items())
        own = (f"Host: {HOST}:{self.port}", f"X-Forwarded-For: {self._address}", f"Cookie: {cookies}")
        return "\r\n".join((f"{method} {path} HTTP/1.1", *own, *headers, "\r\n")).encode()

    async def fetch(self, *paths: str, form: dict[str, str] | None = None) -> bytes:
        """One after the other over one connection, following redirects. Returns the last body."""
        reader, writer = await asyncio.open_connection(HOST, self.port)
        waiting, body = list(paths), b""
        try:
            while waiting:
                path = waiting.pop(0)
                writer.write(self._request(path, form))
                head, form = (await reader.readuntil(b"\r\n\r\n")).decode(), None
                if int(head[9:12]) >= 400:
                    raise AudimaxError(f"The server answered {path} with status {head[9:12]}.")
                for name, value in re.findall(r"(?m)^(Set-Cookie|Location|Content-Length): (.*)\r", head):
                    if name == "Set-Cookie":
                        self.cookies.load(value)
                    elif name == "Location":
                        waiting.insert(0, value)
                    else:
                        body = await reader.readexactly(int(value))
            return body
        finally:
            writer.close()

    async def finds(self, path: str) -> bool:
        try:
            await self.fetch(path)
        except AudimaxError:
            return False
        return True

    def _request(self, path: str, form: dict[str, str] | None) -> bytes:
        if form is None:
            return self.head("GET", path)
        body = urlencode(form).encode()
        kind = "Content-Type: application/x-www-form-urlencoded"
        return self.head("POST", path, kind, f"Content-Length: {len(body)}") + body


class Socket(asyncio.BufferedProtocol):
    """Socket.IO over a WebSocket, in one namespace."""

    def __init__(self, namespace: str, on_event: Callable[[bytes, float], None]) -> None:
        """`on_event` gets each event's JSON, and when it was read."""
        self._namespace, self._on_event = namespace, on_event
        self._json_at = len(f"42{namespace},")
        self._unparsed, self._upgraded = b"", False
        self._answer: asyncio.Future[None]
        self._on_answer: Callable[[Any], None]
        self._transport: asyncio.Transport
        self._is_open = False

    async def connect(self, browser: Browser, auth: dict[str, Any]) -> None:
        self._answer = asyncio.Future()
        self._transport, _self = await asyncio.get_running_loop().create_connection(
            lambda: self, HOST, browser.port
        )
        path = f"/socket.io/?EIO=4&transport=websocket{'&reader=1' if self._namespace == '/read' else ''}"
        upgrade = ("Connection: Upgrade", "Upgrade: websocket", "Sec-WebSocket-Version: 13")
        self._transport.write(browser.head("GET", path, *upgrade, f"Sec-WebSocket-Key: {generate_key()}"))
        await self._answer
        await self._ask(f"40{self._namespace},", auth)

    async def call(self, event: str, on_answer: Callable[[Any], None] = lambda _answer: None) -> None:
        """`on_answer` runs before any later event is handled."""
        self._on_answer = on_answer
        await self._ask(f"42{self._namespace},1", [event, {}])

    def send_audio(self, run: str, offset: int, pcm: bytes) -> None:
        if not self._is_open:
            raise AudimaxError("The server closed a sender's socket.")
        chunk = {"run": run, "offset": offset, "pcm": {"_placeholder": True, "num": 0}}
        self._send(f"451-{self._namespace},", ["audio", chunk])
        self._transport.write(Frame(Opcode.BINARY, pcm).serialize(mask=True))

    def close(self) -> None:
        if self._is_open:
            self._transport.abort()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._is_open = True

    def get_buffer(self, sizehint: int) -> memoryview:
        return _BUFFER

    def buffer_updated(self, nbytes: int) -> None:
        data, read_at = self._unparsed + _BUFFER[:nbytes], time.monotonic()
        if not self._upgraded and b"\r\n\r\n" in data:
            if not data.startswith(b"HTTP/1.1 101"):
                self._fail(data.decode().splitlines()[-1])
            self._upgraded, data = True, data.partition(b"\r\n\r\n")[2]
        while self._upgraded and len(data) >= 2:
            start = {126: 4, 127: 10}.get(data[1], 2)
            end = start + (data[1] if start == 2 else int.from_bytes(data[2:start]))
            if len(data) < end:
                break
            self._receive(data[start:end], read_at)
            data = data[end:]
        self._unparsed = data

    def connection_lost(self, exc: Exception | None) -> None:
        self._is_open = False
        self._fail("the connection was closed")

    def _receive(self, packet: bytes, read_at: float) -> None:
        if packet.startswith(b"42"):
            self._on_event(packet[self._json_at :], read_at)
        elif packet == b"2":
            self._transport.write(_PONG)
        elif packet.startswith(b"44"):
            self._fail(packet[self._json_at :].decode())
        elif packet.startswith(b"43"):
            (answer,) = json.decode(packet[self._json_at + 1 :])
            if "error" in answer:
                self._fail(answer["error"])
            else:
                self._on_answer(answer)
        if packet.startswith((b"0", b"40", b"43")) and not self._answer.done():
            self._answer.set_result(None)

    def _fail(self, cause: str) -> None:
        if not self._answer.done():
            self._answer.set_exception(AudimaxError(f"The server refused a socket: {cause}"))

    async def _ask(self, prefix: str, payload: object) -> None:
        self._answer = asyncio.Future()
        self._send(prefix, payload)
        await self._answer

    def _send(self, prefix: str, payload: object) -> None:
        self._transport.write(Frame(Opcode.TEXT, prefix.encode() + json.encode(payload)).serialize(mask=True))
