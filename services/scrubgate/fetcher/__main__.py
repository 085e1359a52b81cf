import sys
from pathlib import Path

from scrubgate.sandbox.process import enter


def main(home: Path) -> None:
    enter(home)
    from scrubgate import rpc
    from scrubgate.fetcher.service import Fetcher
    from scrubgate.v1.fetcher_pb2_grpc import add_FetcherServiceServicer_to_server

    rpc.serve(home, lambda server: add_FetcherServiceServicer_to_server(Fetcher(), server))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
