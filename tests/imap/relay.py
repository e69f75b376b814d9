"""A loopback relay to the real server, to see hamwise's commands and to make things happen between two of them."""

import re
import socket
import threading
from contextlib import suppress
from itertools import count
from math import inf


class Relay:
    def __init__(self, server_port):
        self.commands = []  # without their tags
        self.received = 0  # bytes from the server
        # Returning True drops the connection in place of the command, and a string is the server's answer to it.
        self.before = lambda command: None
        self._server_port = server_port
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._sockets = []
        self.port = self._listener.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    def once_before(self, words, action):
        def before(command):
            if words in command:
                self.before = lambda command: None
                return action()
            return None

        self.before = before

    def refuse(self, words, answer, times=None):
        """Answer the commands that match in the server's place, so many times or until `relent`."""
        turns = count()
        self.before = lambda command: answer if re.search(words, command) and next(turns) < (times or inf) else None

    def relent(self):
        self.before = lambda command: None

    def sent(self, words):
        return [command for command in self.commands if words in command]

    def drop(self):
        while self._sockets:
            close_socket(self._sockets.pop())

    def close(self):
        close_socket(self._listener)
        self.drop()

    def _accept(self):
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                server = socket.create_connection(("127.0.0.1", self._server_port))
                for end in (client, server):
                    end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                self._sockets += client, server
                for pump in (self._upwards, self._downwards):
                    threading.Thread(target=pump, args=(client, server), daemon=True).start()

    def _upwards(self, client, server):
        with suppress(OSError), client.makefile("rb") as lines:
            for line in lines:
                command = line.decode(errors="replace").strip().partition(" ")[2]
                if isinstance(answer := self.before(command), str):
                    client.sendall(b"%s %s\r\n" % (line.split()[0], answer.encode()))
                elif answer:
                    break
                else:
                    self.commands.append(command)
                    server.sendall(self._ask(client, line))
        close_socket(client)
        close_socket(server)

    def _ask(self, client, line):
        return line

    def _downwards(self, client, server):
        with suppress(OSError):
            while data := server.recv(1 << 16):
                self.received += len(data)
                client.sendall(data)
        close_socket(client)


def close_socket(end):
    with suppress(OSError):
        end.shutdown(socket.SHUT_RDWR)
    end.close()
