#!/usr/bin/python3
"""Stands in for the sshd that Oracle's network tests connect to: it greets each caller, and hangs
up once the caller has. It goes into the background when it listens.
Usage: greeter.py -p PORT
"""

import contextlib
import os
import socket
import sys


def serve(server: socket.socket) -> None:
    while True:
        caller, _ = server.accept()
        with caller, contextlib.suppress(ConnectionError):
            caller.sendall(b"hello\n")
            while caller.recv(4096):
                pass


if __name__ == "__main__":
    listener = socket.create_server(("", int(sys.argv[2])), family=socket.AF_INET6,
                                    dualstack_ipv6=True)
    if os.fork() == 0:
        os.closerange(0, 3)
        serve(listener)
