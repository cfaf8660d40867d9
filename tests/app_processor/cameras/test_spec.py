import re

import pytest

from tickguard.app_processor.cameras.spec import parse_cameras, parse_source
from tickguard.protocol.errors import InputError


@pytest.mark.parametrize(
    ("text", "kind", "target", "options"),
    [
        ("0", "device", "0", {}),
        (
            "/dev/video2, Size=640X480, fps = 30",
            "device",
            "/dev/video2",
            {"size": (640, 480), "fps": 30},
        ),
        ("1,latency_ms=0", "device", "1", {"latency_ms": 0}),
        ("SIM", "sim", "", {}),
        ("sim:Top,size=96x96", "sim", "Top", {"size": (96, 96)}),
        ("takes, old/a,b=c/1.mp4,fps=15", "video", "takes, old/a,b=c/1.mp4", {"fps": 15}),
        ("/dev/shm/clip.mp4", "video", "/dev/shm/clip.mp4", {}),
        ("./0", "video", "./0", {}),
        ("simple.mp4", "video", "simple.mp4", {}),
    ],
)
def test_sources_are_read_as_people_type_them(text, kind, target, options):
    spec = parse_source(text)
    assert (spec.kind, spec.target) == (kind, target)
    assert spec.options.model_dump(exclude_none=True) == options


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("0,latency=5", "did you mean 'latency_ms'"),
        ("0,size=640", "WIDTHxHEIGHT"),
        ("0,size=0x10", "greater than or equal to 1"),
        ("sim,size=9999x10", "4096"),
        ("0,fps=nan", "finite"),
        ("0,latency_ms=-1", "greater than or equal to 0"),
        ("0,fps=1,fps=2", "twice"),
        ("clip.mp4,size=64x64", "takes fps, not size"),
    ],
)
def test_a_bad_option_is_refused_with_its_cause(text, cause):
    with pytest.raises(InputError, match=re.escape(cause)):
        parse_source(text)


def test_flags_become_sources_by_name():
    assert parse_cameras(["top = 0,fps=30", "side=a.mp4"]) == {"top": "0,fps=30", "side": "a.mp4"}


@pytest.mark.parametrize("flags", [["0"], ["=0"], ["top="], ["0,fps=30"], ["top=0", "top=1"]])
def test_a_flag_without_a_name_of_its_own_or_a_source_is_refused(flags):
    with pytest.raises(InputError, match="--camera"):
        parse_cameras(flags)
