"""What MicroPython has built in, for CPython. A firmware build leaves this file out."""

from collections.abc import Callable, MutableSequence
from typing import Protocol, TypeVar

Function = TypeVar("Function", bound=Callable[..., object])


class Pointer(Protocol):
    """Memory that is indexed without any check of bounds or width."""

    def __getitem__(self, index: int, /) -> int: ...
    def __setitem__(self, index: int, value: int, /) -> None: ...


ptr8 = Pointer
ptr32 = Pointer


class micropython:  # noqa: N801
    @staticmethod
    def viper(function: Function) -> Function:
        return function


def new_words(count: int) -> MutableSequence[int]:
    """Zeroed words: a list, because CPython indexes that fastest."""
    return [0] * count


def as_words(buffer: bytearray) -> Pointer:
    """The same memory as 32-bit words."""
    return memoryview(buffer).cast("I")
