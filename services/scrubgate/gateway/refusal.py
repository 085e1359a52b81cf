import grpc


class Refusal(Exception):
    """Ends a call with this status. The message goes to the client, and never into a log."""

    def __init__(self, code: grpc.StatusCode, message: str) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
