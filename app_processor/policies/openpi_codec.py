"""openpi's messages: msgpack, with each NumPy value encoded as a map whose keys are bytes."""

import re
from typing import Any

import msgpack
import numpy as np

from tickguard.protocol.errors import TickguardError

# An object dtype would turn a server's bytes into pointers.
_NUMBERS = re.compile(r"[<>|=]?[biuf][1248]|bool|(u?int|float)(8|16|32|64)")


def encode(message: Any) -> bytes:
    packed: bytes = msgpack.packb(message, default=_pack_numpy)
    return packed


def decode(packed: bytes) -> Any:
    """Only arrays of plain numbers are decoded; any other stays a map."""
    try:
        return msgpack.unpackb(packed, object_hook=_unpack_numpy)
    except (ValueError, TypeError, KeyError, OverflowError, msgpack.UnpackException) as error:
        raise TickguardError(f"not an openpi message ({error!r:.200})") from None


def _pack_numpy(value: object) -> dict[bytes, Any]:
    if isinstance(value, np.ndarray):
        kind, fields = b"__ndarray__", {b"data": value.tobytes(), b"shape": value.shape}
    elif isinstance(value, np.generic):
        kind, fields = b"__npgeneric__", {b"data": value.item()}
    else:
        raise TypeError(f"cannot send a {type(value).__name__}")
    return {kind: True, b"dtype": value.dtype.str, **fields}


def _unpack_numpy(fields: dict[Any, Any]) -> Any:
    dtype = fields.get(b"dtype")
    if not isinstance(dtype, str) or not _NUMBERS.fullmatch(dtype):
        return fields
    if b"__ndarray__" in fields:
        return np.frombuffer(fields[b"data"], dtype).reshape(fields[b"shape"])
    if b"__npgeneric__" in fields:
        return np.dtype(dtype).type(fields[b"data"])
    return fields
