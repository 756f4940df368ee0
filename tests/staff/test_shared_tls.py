"""A hall's computer reads and writes one TLS connection from two threads."""

import socket
import ssl
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from app.capture.client import SharedTls
from tests.support.certificates import write_certificate

MESSAGES = 30_000


@pytest.fixture
def ends(tmp_path):
    write_certificate(certificate := tmp_path / "certificate.pem", key := tmp_path / "key.pem")
    serving, asking = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), ssl.create_default_context(cafile=certificate)
    serving.load_cert_chain(certificate, key)
    near, far = socket.socketpair()
    near.settimeout(20)
    with ThreadPoolExecutor() as threads:
        served = threads.submit(serving.wrap_socket, far, server_side=True)
        with asking.wrap_socket(near, server_hostname="127.0.0.1") as client, served.result() as server:
            yield SharedTls(client), server


def test_nothing_is_taken_for_the_end_of_the_connection(ends):
    shared, server = ends

    def echo():
        for _ in range(MESSAGES):
            server.send(server.recv(1))

    def write():
        for _ in range(MESSAGES):
            shared.send(b"x")

    for work in (echo, write):
        threading.Thread(target=work, daemon=True).start()
    assert all(shared.recv(1) == b"x" for _ in range(MESSAGES))


def test_a_silent_server_still_times_out(ends):
    ends[0].settimeout(0.05)
    with pytest.raises(TimeoutError):
        ends[0].recv(1)
