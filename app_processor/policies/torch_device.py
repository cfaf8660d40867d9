"""Choosing the device that torch trains or runs a policy on."""

import warnings

import torch

from tickguard.protocol.errors import InputError, suggest

DEVICES = ("auto", "cpu", "cuda", "mps")


def choose_device(name: str) -> torch.device:
    """`auto` is a GPU if there is one. An absent device gives a warning, and the CPU."""
    name = name.strip().lower()
    if name not in DEVICES:
        raise InputError(f"device: unknown device '{name}'; {suggest(name, DEVICES)}")
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
    if name == "auto":
        return torch.device(next((kind for kind in present if present[kind]), "cpu"))
    if not present.get(name, True):
        warnings.warn(f"device: torch finds no {name} here; falling back to CPU", stacklevel=2)
        return torch.device("cpu")
    return torch.device(name)
