"""What the AWS files, variables and platform say about a bucket. The fetcher can see none of them."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

import botocore.session
from botocore import UNSIGNED, exceptions
from botocore.config import Config

from scrubgate.errors import UsageProblem


def server() -> tuple[str, str, Path | None]:
    """The endpoint, unless it is Amazon's own; the region; and the file of authorities."""
    with _in_our_words():
        session = botocore.session.Session()
        # Unsigned, so that nothing looks for the platform's credentials.
        facts = session.create_client("s3", config=Config(signature_version=UNSIGNED)).meta
        bundle = session.get_config_variable("ca_bundle")
    region = session.get_config_variable("region") or ""
    is_the_usual = facts.endpoint_url in ("https://s3.amazonaws.com", f"https://s3.{region}.amazonaws.com")
    return "" if is_the_usual else facts.endpoint_url, region, Path(bundle) if bundle else None


def credential() -> str:
    with _in_our_words():
        if (found := botocore.session.Session().get_credentials()) is None:
            raise UsageProblem("No S3 credentials were found: give --credential, or set AWS_PROFILE.")
        key = found.get_frozen_credentials()
    return (
        f"aws_access_key_id={key.access_key}\naws_secret_access_key={key.secret_key}\n"
        f"aws_session_token={key.token or ''}"
    )


@contextlib.contextmanager
def _in_our_words() -> Iterator[None]:
    try:
        yield
    except (exceptions.BotoCoreError, exceptions.ClientError, ValueError) as error:
        raise UsageProblem(f"The AWS files or variables cannot be used ({type(error).__name__}).") from None
