import math

import pytest

from tickguard.hil.faults.fault import Fault, parse_fault
from tickguard.protocol.errors import InputError


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("stall@2", Fault("stall", 2.0, math.inf)),
        ("Cut@0.5+.25", Fault("cut", 0.5, 0.25)),
        ("bitflip@0:1e-5", Fault("bitflip", 0.0, math.inf, 1e-5)),
        ("delay@1e+0+2:0.05", Fault("delay", 1.0, 2.0, 0.05)),
        ("drop@1", Fault("drop", 1.0, math.inf, 0.5)),
    ],
)
def test_a_fault_is_read_as_spelled(text, fault):
    assert parse_fault(text) == fault


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("stall", "KIND@START"),
        ("stal@1", "did you mean 'stall'"),
        ("cut@-1", "start"),
        ("cut@1+0", "duration"),
        ("cut@1:3", "takes no value"),
        ("drop@1:1.5", "between 0 and 1"),
    ],
)
def test_a_misspelled_fault_names_its_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        parse_fault(text)
