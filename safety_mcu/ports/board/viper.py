"""Names that viper has built in, for the type checker. The ports of boards run only there."""

from typing import Any

ptr8: Any
ptr32: Any
wait_cycles: Any  # in compiled code alone
