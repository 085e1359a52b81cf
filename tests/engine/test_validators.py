import pytest

from deid_engine.rules.validators import VALIDATORS


@pytest.mark.parametrize(
    ("name", "good", "bad"),
    [
        ("aadhaar", "2341 2341 2346", "2341 2341 2347"),
        ("card", "4111 1111 1111 1111", "4111 1111 1111 1112"),
        ("card", "378282246310005", "1712340987618"),
        ("coordinates", "29.7604, -95.3698", "29.7604, -195.3698"),
        ("identifier", "A-4412", "2024-03-15"),
        ("ipv4", "255.1.2.3", "255.255.240.0"),
        ("ipv4", "203.0.113.9", "203.0.113.256"),
        ("luhn", "130 692 544", "000 000 000"),
        ("nhs", "943 476 5919", "943 476 5918"),
        ("npi", "1234567893", "1234567890"),
        ("routing", "021000021", "021000022"),
        ("routing", "0210-0002-1", "0210-0002-2"),
        ("ssn", "912-70-1234", "531-00-7784"),
        ("tfn", "123 456 782", "123 456 783"),
        ("token", "q7Zk2Lw9Xb", "settings.api_key"),
        ("unquoted", "Plum(58", "read_file(path)"),
        ("unquoted", "$ecret58", "$SECRET"),
        ("vin", "1M8GDM9AXKP042788", "1M8GDM9A1KP042788"),
    ],
)
def test_validator_tells_a_value_from_its_look_alike(name, good, bad):
    assert VALIDATORS[name](good)
    assert not VALIDATORS[name](bad)
