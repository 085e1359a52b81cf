"""What must go even from a device's maker, model or version, or from a standard's own term.

Most findings there are mistakes: a maker is a company, a version looks like an IP address, and a model that
was once taken for a surname would be replaced in every file.
"""

from deid_engine.kinds import Kind
from scrubgate import file_formats
from scrubgate.orchestrator.context import Context
from scrubgate.v1.common_pb2 import ROLE_NUMBER
from scrubgate.wire import Hint

_NUMBERS = frozenset({Kind.MRN, Kind.ID, Kind.SSN, Kind.NPI, Kind.GOV_ID, Kind.ACCOUNT})
_TYPED_BY_HAND = frozenset({Kind.DATE, Kind.DOB, Kind.PHONE})
_FEWEST_DIGITS = 5
_COMPANIES = (Kind.ORG, Kind.DOMAIN)


def may_stay(kind: str, value: str, path: str) -> bool:
    if kind == Kind.EMAIL or (kind in _NUMBERS and sum(map(str.isdecimal, value)) >= _FEWEST_DIGITS):
        return False
    # A site may word a code's meaning itself. One name alone is an eponym.
    is_personal = kind in _TYPED_BY_HAND or (kind == Kind.NAME and " " in value)
    return not (is_personal and path == "CodeMeaning")


def is_a_maker(context: Context, hint: Hint, kind: str) -> bool:
    """Whether a company's name stays, as the maker or the model of equipment. It may be a facility's too."""
    is_equipment = hint[:2] == (ROLE_NUMBER, file_formats.MAKER)
    return is_equipment and kind in _COMPANIES and not context.profile.is_hipaa
