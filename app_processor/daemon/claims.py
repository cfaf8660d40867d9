"""What only one host may have. A claim ends with its process, however that ends."""

import hashlib
import os
import socket
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from tickguard.protocol.errors import InputError
from tickguard.protocol.line import TAKEN


def claim_port(url: str) -> AbstractContextManager[None]:
    """It holds even while the port is unplugged, or if it is a network URL.

    Links are not followed, since a replugged port may get another device. That has its own lock.
    """
    name = url if "://" in url else str(Path(url).absolute())
    return _claim(name, f"{url}: {TAKEN}; end that run or daemon first")


def claim_folder(folder: Path) -> AbstractContextManager[None]:
    return _claim(os.path.realpath(folder), f"{folder}: another daemon is recording here")


@contextmanager
def _claim(name: str, refusal: str) -> Iterator[None]:
    with socket.socket(socket.AF_UNIX) as claim:
        if sys.platform == "linux":  # elsewhere there is only the lock on an open device
            try:
                claim.bind(f"\0tickguard-{hashlib.sha256(os.fsencode(name)).hexdigest()}")
            except OSError:
                raise InputError(refusal) from None
        yield
