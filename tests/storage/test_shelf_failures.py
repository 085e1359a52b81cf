import pytest

from scrubgate.errors import JobFailure, TransientFailure
from scrubgate.shelf import Shelf
from scrubgate.shelved import FINDINGS


@pytest.mark.parametrize("sort", [JobFailure, TransientFailure])
def test_a_failure_names_the_vault_and_still_says_whether_to_try_again(sort):
    class Broken:
        def put_many(self, objects):
            raise sort("The disk is full.")

    with pytest.raises(JobFailure) as failure:
        Shelf(Broken()).put({f"{FINDINGS}/one": b"sealed"})
    assert (failure.type, str(failure.value)) == (sort, "In the deal's vault: The disk is full.")
