"""A child that files share opens nothing but plain text, whatever the service took it for."""

import pytest

from scrubgate.parser.tasks import apply, extract
from scrubgate.recheck.task import check
from scrubgate.v1.common_pb2 import FAILURE_UNSUPPORTED_FORMAT, FileHeader
from scrubgate.v1.parser_pb2 import ApplyRequest, ExtractRequest
from scrubgate.v1.recheck_pb2 import CheckRequest
from scrubgate.wire import FileFailure

CARD = b"BEGIN:VCARD\r\nVERSION:3.0\r\nFN:Ilse Varnhagen\r\nEND:VCARD\r\n"
MAIL = b"From: ilse@northfork.example\nSubject: Pallets\nMIME-Version: 1.0\n\nThey left today.\n"


@pytest.mark.parametrize(
    ("task", "request_"), [(extract, ExtractRequest), (apply, ApplyRequest), (check, CheckRequest)]
)
def test_another_format_is_refused_unopened(task, request_):
    def replies(content, **options):
        sent = []
        task(iter([request_(header=FileHeader(name="a")), request_(chunk=content)]), sent.append, **options)
        return sent

    assert replies(MAIL, only_text=True) == replies(MAIL) != []
    assert replies(CARD)
    with pytest.raises(FileFailure) as refusal:
        replies(CARD, only_text=True)
    assert refusal.value.code == FAILURE_UNSUPPORTED_FORMAT
