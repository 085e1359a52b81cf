"""Requests to one S3 bucket: credentials, retries, and errors in our own words."""

import contextlib
import logging
import re
import threading
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import botocore.session
import urllib3
from botocore import exceptions as aws
from botocore.config import Config
from botocore.parsers import ResponseParserError

from scrubgate.errors import JobFailure, TransientFailure
from scrubgate.storage.bucket import Prefix, retried

_Reply = TypeVar("_Reply")
_BROKEN_CONNECTION = (
    aws.ConnectionError,
    aws.HTTPClientError,
    aws.IncompleteReadError,
    urllib3.exceptions.HTTPError,
    ResponseParserError,
)
_PASSING_CODES = {
    *("BadDigest", "ConditionalRequestConflict", "IncompleteBody", "InternalError", "OperationAborted"),
    *("RequestTimeout", "SlowDown", "XAmzContentChecksumMismatch", "XAmzContentSHA256Mismatch"),
}

# Their lines quote keys.
for library in ("botocore", "urllib3"):
    logging.getLogger(library).setLevel(logging.CRITICAL)


class Refused(JobFailure):
    def __init__(self, bucket: str, untrusted_code: str) -> None:
        self.code = untrusted_code if re.fullmatch("[A-Za-z0-9]{1,50}", untrusted_code) else "an error"
        super().__init__(
            f"The bucket {bucket} does not exist."
            if self.code == "NoSuchBucket"
            else f"The server of the bucket {bucket} answered {self.code}: "
            "check the credentials, what they may do, and the endpoint."
        )


class S3Client:
    """Configured by the standard AWS files and variables."""

    def __init__(self, bucket: str, patience_seconds: int) -> None:
        self._bucket = bucket
        self._patience = patience_seconds
        self._making = threading.Lock()
        self._made: Any = None

    @property
    def _client(self) -> Any:
        """Made on first use, since finding the credentials may take requests."""
        with self._making, self._in_our_words():
            self._made = self._made or botocore.session.Session().create_client("s3", config=self._config())
            return self._made

    @property
    def takes_crc32(self) -> bool:
        return bool(self._client.meta.config.request_checksum_calculation == "when_supported")

    def _config(self) -> Config:
        return Config(
            retries={"total_max_attempts": 1},  # Its own cannot go on with a download.
            max_pool_connections=4 * Prefix.width,
            connect_timeout=5,
            read_timeout=max(self._patience // 2, 5),
        )

    def call(self, operation: str, **arguments: object) -> Any:
        return self.patiently(lambda: self.call_once(operation, **arguments))

    def call_once(self, operation: str, **arguments: object) -> Any:
        """For use inside `patiently`."""
        return getattr(self._client, operation)(Bucket=self._bucket, **arguments)

    def patiently(self, request: Callable[[], _Reply]) -> _Reply:
        with self._in_our_words():
            return retried(request, _may_pass, self._patience)

    @contextlib.contextmanager
    def _in_our_words(self) -> Iterator[None]:
        try:
            yield
        except aws.NoCredentialsError:
            raise JobFailure(
                "No S3 credentials were found: set AWS_PROFILE or AWS_SHARED_CREDENTIALS_FILE, "
                "or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY."
            ) from None
        except aws.SSLError:
            raise JobFailure(
                f"No TLS connection to the bucket {self._bucket} can be trusted: "
                "check AWS_ENDPOINT_URL and AWS_CA_BUNDLE."
            ) from None
        except aws.FlexibleChecksumError:
            raise Refused(self._bucket, "ChecksumMismatch") from None
        except (aws.ClientError, aws.BotoCoreError, ValueError, OSError, *_BROKEN_CONNECTION) as error:
            if _may_pass(error):
                raise TransientFailure(
                    f"The server of the bucket {self._bucket} was out of reach or failing "
                    f"for {self._patience} s: try again."
                ) from None
            if isinstance(error, aws.ClientError):
                raise self._refusal(error) from None
            raise JobFailure(
                f"The S3 settings cannot be used ({type(error).__name__}): check the AWS files and variables."
            ) from None

    def _refusal(self, error: aws.ClientError) -> JobFailure:
        refused = Refused(self._bucket, _code(error))
        if error.operation_name.startswith("AssumeRole"):  # Which says nothing about the object asked for.
            return JobFailure(f"The role for the bucket {self._bucket} cannot be assumed ({refused.code}).")
        if refused.code == "NoSuchUpload":
            return TransientFailure(f"The server of the bucket {self._bucket} lost an upload: try again.")
        if refused.code in ("KeyTooLongError", "XMinioInvalidObjectName"):
            return JobFailure(f"A path is too long or too odd for a key in the bucket {self._bucket}.")
        return refused


def _code(error: aws.ClientError) -> str:
    return str(error.response.get("Error", {}).get("Code"))


def _may_pass(error: BaseException) -> bool:
    if isinstance(error, aws.ClientError):
        status = error.response.get("ResponseMetadata", {}).get("HTTPStatusCode", 0)
        return status in (408, 429, 500, 502, 503, 504) or _code(error) in _PASSING_CODES
    is_untrusted = isinstance(error, aws.SSLError) and re.search("CERTIFICATE|WRONG_VERSION", str(error))
    return isinstance(error, _BROKEN_CONNECTION) and not is_untrusted
