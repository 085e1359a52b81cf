import sys
from pathlib import Path

from scrubgate.sandbox.process import enter
from scrubgate.signing_key import read_seed


def main(home: Path, key_file: Path) -> None:
    seed = read_seed(key_file)
    enter(home)
    from scrubgate import rpc
    from scrubgate.signer.service import Signer
    from scrubgate.v1.signer_pb2_grpc import add_SignerServiceServicer_to_server

    rpc.serve(home, lambda server: add_SignerServiceServicer_to_server(Signer(seed), server))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
