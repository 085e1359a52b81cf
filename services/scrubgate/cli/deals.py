"""The deal that a command's flags choose."""

from pathlib import Path
from typing import NamedTuple

from scrubgate import custody
from scrubgate.claim import Claim
from scrubgate.errors import UsageProblem


class DealChoice(NamedTuple):
    folder: Path | None  # None: ephemeral.
    digits: int | None
    kek_file: Path | None

    def open(self) -> custody.Deal:
        """Made on first use."""
        if self.folder is None:
            return custody.ephemeral_deal(self.digits)
        return custody.open_deal(self.folder, self.digits, self.kek_file)

    def open_to_look(self) -> custody.Deal:
        return self.open() if self.folder and custody.is_a_deal(self.folder) else custody.ephemeral_deal()


def choose_deal(
    source: object,  # Its path or URL names the default deal.
    claim: Claim,
    folder: Path | None,
    ephemeral: bool,
    digits: int | None,
    kek_file: Path | None,
) -> DealChoice:
    if ephemeral and folder:
        raise UsageProblem("Give --deal or --ephemeral, not both.")
    if ephemeral:
        return DealChoice(None, digits, None)
    return DealChoice(
        folder or custody.default_deal_folder(str(source), claim.resolved_profile.stand_ins), digits, kek_file
    )
