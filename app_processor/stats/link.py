"""How often a corrupt frame would pass the CRC. A model, reported with its assumptions."""

import math
from dataclasses import asdict, dataclass
from typing import Any

from tickguard.app_processor.stats.checks import check_probability
from tickguard.protocol.frames import line_bytes
from tickguard.protocol.robot.profile import Profile

PASSES_CRC = 2.0**-32
BITS_A_BYTE = 10  # on the line, with the start and stop bits
ASSUMPTIONS = (
    "A corrupt frame passes the CRC once in 2^32. No credit is taken for its Hamming distance, "
    "since one flipped COBS byte can change many decoded ones.",
    "Bits flip independently, and the line is always full of the shortest frames, "
    "which gives the most corrupt ones.",
    "Only armed time counts. A sustained rate above max_bad_frames a second latches a fault, "
    "so that caps the exposure under any noise.",
    "No credit is taken for the checks of length, link id, sequence, evidence and join, "
    "nor for the limits, which hold whatever a frame says.",
    "The noise is not an adversary: anyone can compute a CRC.",
)


@dataclass(frozen=True)
class ResidualErrors:
    """Undetected corruption of frames from the host to the governor."""

    bit_error_rate: float
    corrupt_per_second: float
    latches: bool  # whether a full line with that much noise would stop the arm
    per_hour: float  # corrupt frames that pass, at that bit error rate
    worst_per_hour: float  # the same, at the worst bit error rate
    assumptions: tuple[str, ...] = ASSUMPTIONS

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


def residual_errors(profile: Profile, bit_error_rate: float = 1e-4) -> ResidualErrors:
    check_probability("bit_error_rate", bit_error_rate)
    link, bits = profile.link, line_bytes(0) * BITS_A_BYTE
    corrupt = link.baud / bits * -math.expm1(bits * math.log1p(-bit_error_rate))
    return ResidualErrors(
        bit_error_rate,
        corrupt,
        corrupt > link.max_bad_frames,
        min(corrupt, link.max_bad_frames) * 3600 * PASSES_CRC,
        link.max_bad_frames * 3600 * PASSES_CRC,
    )
