"""A relay on loopback between a client and the real server. It counts, and breaks things as a proxy can."""

import socket
import threading
from contextlib import suppress


class Relay:
    def __init__(self, server):
        self._upstream = ("127.0.0.1", int(server.url.rpartition(":")[2]))
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self._listener.getsockname()[1]}"
        self.connections = []
        # What each read from a client gave.
        self.received = []
        self.loses_next_reply = False
        threading.Thread(target=self._accept, daemon=True).start()

    def hang_up(self):
        for connection in self.connections:
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def close(self):
        self.hang_up()
        with suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                client, server = self._listener.accept()[0], socket.create_connection(self._upstream)
                self.connections.append(client)
                threading.Thread(target=self._carry_requests, args=[client, server], daemon=True).start()
                threading.Thread(target=self._carry_replies, args=[server, client], daemon=True).start()

    def _carry_requests(self, client, server):
        with suppress(OSError), client, server:
            while block := client.recv(1 << 20):
                self.received.append(block)
                server.sendall(block)
            server.shutdown(socket.SHUT_RDWR)

    def _carry_replies(self, server, client):
        with suppress(OSError):
            while (block := server.recv(1 << 20)) and not self.loses_next_reply:
                client.sendall(block)
            if block:
                self.loses_next_reply = False
            client.shutdown(socket.SHUT_RDWR)
