"""Runs once in the sandbox: listens on its loopback, hands the sockets to the server outside, and ends."""

import socket
import sys

listeners = [socket.create_server(("127.0.0.1", int(port)), backlog=512) for port in sys.argv[2:]]
channel = socket.socket(socket.AF_UNIX, socket.SOCK_STREAM)
channel.connect(sys.argv[1])
socket.send_fds(channel, [b"."], [listener.fileno() for listener in listeners])
