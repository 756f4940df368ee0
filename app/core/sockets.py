"""Socket.IO: the server, and events whose payload is checked before their handler sees it."""

from collections.abc import Callable
from typing import Annotated, TypeVar

import msgspec
from flask import Flask, current_app, g, has_request_context, request
from flask_socketio import SocketIO, disconnect
from socketio.exceptions import ConnectionRefusedError as Refused

from app.core.context import provide, service, services
from app.core.transport.internals import LARGEST_MESSAGE, Clients, Rooms
from engine.errors import AudimaxError

T = TypeVar("T")
Count = Annotated[int, msgspec.Meta(ge=0, le=2**53)]

READ = "/read"
"""The readers' namespace. Whoever is admitted to another one may send audio."""


class _Json:
    """Encodes structs too, and leaves Chinese unescaped, which halves its size."""

    @staticmethod
    def dumps(value: object, **_options: object) -> str:
        return msgspec.json.encode(value).decode()

    loads = staticmethod(msgspec.json.decode)


def create_socketio(app: Flask, rooms: Rooms | None = None) -> SocketIO:
    """`rooms` may be a message queue."""
    socketio = SocketIO(
        app,
        async_mode="gevent",
        async_handlers=False,  # one client's events, audio among them, are handled in order
        client_manager=rooms or Rooms(),
        max_http_buffer_size=LARGEST_MESSAGE,
        ping_interval=10,
        ping_timeout=15,
        json=_Json,
    )
    provide(Clients(socketio.server))
    socketio.on_error_default(_handler_failed)
    return socketio


def _handler_failed(error: Exception) -> dict[str, str]:
    current_app.logger.error("A socket event failed", exc_info=error)
    return {"error": "Something went wrong on the server."}


def socket_id() -> str:
    return str(request.sid if has_request_context() else g.socket_id)  # type: ignore[attr-defined]


def hang_up() -> None:
    """On the client whose event is being handled. A page connects again by itself."""
    disconnect()


def on_connect(namespace: str, kind: type[T], handler: Callable[[T], None]) -> None:
    """`handler` gets the client's `auth` as a `kind`, and refuses it by raising AudimaxError."""

    def connect(auth: object = None) -> None:
        try:
            handler(_parse((auth,), kind))
        except AudimaxError as error:
            raise Refused(str(error)) from None
        except Exception as error:  # left to `_handler_failed`, it would count as an admission
            raise Refused(_handler_failed(error)["error"]) from None
        if namespace != READ:
            service(Clients).expect_audio(socket_id(), namespace)

    services().socketio.on_event("connect", connect, namespace)


def on_disconnect(namespace: str, handler: Callable[[str], None]) -> None:
    services().socketio.on_event("disconnect", lambda _reason=None: handler(socket_id()), namespace)


def on_event(namespace: str, event: str, kind: type[T], handler: Callable[[T], object]) -> None:
    """The handler's result is the acknowledgement. A refusal is `{"error": cause}` there, and is
    also sent as the event `refused`, for clients that asked for no acknowledgement."""
    services().socketio.on_event(event, _checked(namespace, event, kind, handler), namespace)


def on_frequent_event(namespace: str, event: str, kind: type[T], handler: Callable[[T], object]) -> None:
    """`on_event` with no `request`, and so no user or language. Opening the session costs more than audio."""
    app_context, checked = current_app.app_context, _checked(namespace, event, kind, handler)

    def handle(sid: str, *arguments: object) -> object:
        with app_context():
            g.socket_id = sid
            try:
                return checked(*arguments)
            except Exception as error:
                return _handler_failed(error)

    services().socketio.server.on(event, handle, namespace)


def _checked(
    namespace: str, event: str, kind: type[T], handler: Callable[[T], object]
) -> Callable[..., object]:
    def handle(*arguments: object) -> object:
        try:
            return handler(_parse(arguments, kind)) or {}
        except AudimaxError as error:
            refusal = {"event": event, "error": str(error)}
            services().socketio.server.emit("refused", refusal, to=socket_id(), namespace=namespace)
            return {"error": str(error)}

    return handle


def _parse(arguments: tuple[object, ...], kind: type[T]) -> T:
    if len(arguments) > 1:
        raise AudimaxError("Malformed message: expected one object.")
    try:
        return msgspec.convert(next(iter(arguments), None) or {}, kind, builtin_types=(bytes,))
    except msgspec.ValidationError as error:
        raise AudimaxError(f"Malformed message: {str(error)[:200]}.") from None
