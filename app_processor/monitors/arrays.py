"""Taps as arrays, one row an episode: checking them, and keeping them in an .npz file."""

import lzma
import math
import os
import tokenize
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.lib import format as npy
from numpy.typing import ArrayLike, NDArray

from tickguard.protocol.errors import InputError, suggest

Taps: TypeAlias = dict[str, NDArray[Any]]
"""By tap name, an array of [episodes, ...]. It keeps the numeric type that it was given in."""

LEAST_REFERENCE = 20  # episodes: a classifier that is never wrong needs about 15 for an alarm
MAX_EPISODES = 100_000
MAX_TAPS = 64
MAX_VALUES = 1 << 20  # of one episode, over all taps
MAX_BYTES = 1 << 30  # of one file, unpacked
MAX_ARRAYS = 1024
LARGEST = 1e100  # magnitude of a value, so that its square is still finite
UNPACKING = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError)
DAMAGE = (*UNPACKING, ValueError, TypeError, SyntaxError, tokenize.TokenError)


def check_taps(taps: Mapping[str, ArrayLike], source: str, least: int = 1) -> Taps:
    """Require finite numbers, and `least` episodes or more. Error messages begin with `source`."""
    if not isinstance(taps, Mapping) or not 1 <= len(taps) <= MAX_TAPS:
        raise InputError(f"{source}: it must hold 1 to {MAX_TAPS} named arrays, one for each tap")
    checked = {name: _numbers(rows, f"{source}: tap '{name}'") for name, rows in taps.items()}
    (first, count), *others = ((name, len(rows)) for name, rows in checked.items())
    for name, length in others:
        if length != count:
            raise InputError(
                f"{source}: tap '{name}': {length} episodes, where '{first}' has {count}"
            )
    if count < least:
        raise InputError(f"{source}: too few episodes: {count}, where at least {least} are needed")
    if sum(rows[0].size for rows in checked.values()) > MAX_VALUES:
        raise InputError(f"{source}: more than the limit of {MAX_VALUES:,} values an episode")
    return checked


def check_match(shapes: Mapping[str, tuple[int, ...]], taps: Taps, source: str) -> None:
    """Refuse `taps` unless their names and episode shapes are the reference's `shapes`."""
    for name, rows in taps.items():
        if name not in shapes:
            raise InputError(
                f"{source}: tap '{name}': not in the reference; {suggest(name, shapes)}"
            )
        if rows.shape[1:] != shapes[name]:
            raise InputError(
                f"{source}: tap '{name}': an episode has the shape {list(rows.shape[1:])}, "
                f"where the reference has {list(shapes[name])}"
            )
    if missing := [name for name in shapes if name not in taps]:
        raise InputError(f"{source}: tap '{missing[0]}': missing, though the reference has it")


def shapes_of(taps: Taps) -> dict[str, tuple[int, ...]]:
    return {name: rows.shape[1:] for name, rows in taps.items()}


def _numbers(rows: ArrayLike, where: str) -> NDArray[Any]:
    try:
        array = np.asarray(rows)
    except ValueError:
        raise InputError(f"{where}: its episodes differ in shape") from None
    if array.dtype.kind not in "biuf":
        raise InputError(f"{where}: it must hold real numbers, not {array.dtype}")
    if not array.ndim or 0 in array.shape[1:]:
        raise InputError(f"{where}: shape {list(array.shape)}: it needs a row for each episode")
    if len(array) > MAX_EPISODES:
        raise InputError(f"{where}: more than the limit of {MAX_EPISODES:,} episodes")
    array = array[:, None] if array.ndim == 1 else array
    inner = tuple(range(1, array.ndim))
    sizes = np.abs([array.min(axis=inner), array.max(axis=inner)], dtype=float).max(axis=0)
    if len(bad := np.flatnonzero(~(sizes <= LARGEST))):
        size = sizes[bad[0]]
        cause = f"a value beyond {LARGEST:g}" if np.isfinite(size) else "NaN or infinity"
        raise InputError(f"{where}: episode {bad[0]}: it holds {cause}")
    return array


def write_versioned(path: Path, version: int, arrays: Mapping[str, Any], compress: bool) -> None:
    """The file is replaced only once the new one is whole on the disk."""
    draft = path.with_name(f".{path.name}.part")
    with draft.open("wb") as file:
        (np.savez_compressed if compress else np.savez)(file, version=version, **arrays)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)


def check_version(path: Path, arrays: Taps, known: int) -> None:
    if (version := arrays["version"].item()) != known:
        raise InputError(
            f"{path}: version: {version!r:.20}, where this release reads {known}; upgrade tickguard"
        )


def read_npz(path: Path) -> Taps:
    """Every array of the file. Sizes are checked before memory is taken; nothing is unpickled."""
    where = str(path)
    try:
        if not path.is_file():
            raise InputError(f"{path}: {'not a regular' if path.exists() else 'no such'} file")
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
            if len(members) > MAX_ARRAYS:
                raise InputError(f"{path}: more than the limit of {MAX_ARRAYS} arrays")
            if sum(member.file_size for member in members) > MAX_BYTES:
                raise InputError(f"{path}: unpacks to more than the limit of {MAX_BYTES >> 20} MiB")
            arrays = {}
            for member in members:
                name = member.filename.removesuffix(".npy")
                where = f"{path}: array '{name}'"
                arrays[name] = _read_array(archive, member, where)
            return arrays
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"{where}: {error.strerror or error}") from None
    except DAMAGE as error:
        raise InputError(f"{where}: damaged, or not saved by numpy.savez: {error}") from None


def _read_array(archive: zipfile.ZipFile, member: zipfile.ZipInfo, where: str) -> NDArray[Any]:
    with archive.open(member) as file:
        old = npy.read_magic(file) == (1, 0)
        shape, _, dtype = (npy.read_array_header_1_0 if old else npy.read_array_header_2_0)(file)
        if dtype.hasobject:
            raise InputError(
                f"{where}: it holds pickled objects, which are never loaded; "
                "save numbers, with one shape for every episode"
            )
        if math.prod(shape) * dtype.itemsize > member.file_size:
            raise ValueError(f"it is too short for its shape, {list(shape)}")
        file.seek(0)
        return npy.read_array(file, allow_pickle=False)
