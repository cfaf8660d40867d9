"""The operating systems that tickguard runs on."""

import sys

from tickguard.protocol.errors import InputError


def require_posix() -> None:
    """Call it before importing anything that needs ptys, signals or file locks."""
    try:
        import termios  # noqa: F401
    except ImportError:
        pass
    else:
        if sys.platform != "win32":
            return
    raise InputError(
        "tickguard needs Linux or macOS, and does not run on Windows; run `wsl --install`, and "
        "install tickguard inside WSL"
    )
