"""A host for the services to try. It runs by `python -c`, also in a container, so it imports none of ours.

Its arguments are an address and a port, or 0 for any. It answers each line of input with a line of JSON,
and ends when its input does.
"""

import contextlib
import json
import select
import socket
import sys

_IN_FLIGHT_SECONDS = 0.05


def _knock(address: str, tcp_port: int, udp_port: int) -> None:
    with contextlib.suppress(OSError), socket.socket(type=socket.SOCK_DGRAM) as sender:
        sender.sendto(b"?", (address, udp_port))
        socket.create_connection((address, tcp_port), timeout=5).close()


def _arrivals(tcp: socket.socket, udp: socket.socket) -> list[str]:
    arrived = set()
    while ready := select.select([tcp, udp], [], [], _IN_FLIGHT_SECONDS)[0]:
        if tcp in ready:
            tcp.accept()[0].close()
            arrived.add("tcp")
        if udp in ready:
            udp.recv(1)
            arrived.add("udp")
    return sorted(arrived)


def _main(address: str, port: int) -> None:
    with socket.create_server((address, port)) as tcp, socket.socket(type=socket.SOCK_DGRAM) as udp:
        udp.bind((address, port))
        for line in sys.stdin:
            answer: object = None
            match json.loads(line):
                case ["ports"]:
                    answer = [tcp.getsockname()[1], udp.getsockname()[1]]
                case ["arrivals"]:
                    answer = _arrivals(tcp, udp)
                case ["knock", *where]:
                    _knock(*where)
            print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    _main(sys.argv[1], int(sys.argv[2]))
