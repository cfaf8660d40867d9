"""Coverage-guided fuzzing, outside CI. It needs `pip install atheris`.

    python -m tests.tools.fuzz frames|messages|servos|formulas CORPUS [-max_total_time=60]

An input that fails is written to tests/fixtures/fuzz, where `test_targets` runs it from then on.
"""

import sys
from pathlib import Path
from types import FunctionType

import atheris

with atheris.instrument_imports(include=["tickguard"], enable_loader_override=False):
    from tests.tools import targets

FINDINGS = Path(__file__).parents[1] / "fixtures" / "fuzz"
WORDS = "always eventually until implies not and or scale abs( min( max( inf == != <= 1e308 1e-320"
WORDS += " state cause TRACK armed time cmd.a jerk.b room.a outside.a evidence_age [0,1e300]"


def instrument_bundles(name):
    """The strict builds are compiled from text, so no import has seen them."""
    from tests.safety_mcu.drives.benches import strict_bundle
    from tests.safety_mcu.strict import strict_core

    kinds = ("feetech", "dynamixel") * (name == "servos")
    for names in [*map(strict_bundle, kinds), *[strict_core()] * (name == "messages")]:
        for function in list(names.values()):
            if isinstance(function, FunctionType) and function.__globals__ is names:
                atheris.instrument_func(function)


def main():
    if len(sys.argv) < 3 or sys.argv[1] not in targets.TARGETS:
        sys.exit(__doc__)
    name, corpus = sys.argv[1], Path(sys.argv[2]) / sys.argv[1]
    corpus.mkdir(parents=True, exist_ok=True)
    FINDINGS.mkdir(exist_ok=True)
    for index, seed in enumerate(targets.seeds(name, 40)):
        (corpus / f"seed{index}").write_bytes(seed)
    options = ["-max_len=600", "-timeout=20", f"-artifact_prefix={FINDINGS}/{name}-"]
    if name == "formulas":
        words = corpus.with_suffix(".dict")
        words.write_text("".join(f'" {word} "\n' for word in WORDS.split()))
        options.append(f"-dict={words}")
    instrument_bundles(name)
    atheris.Setup([sys.argv[0], str(corpus), *options, *sys.argv[3:]], targets.TARGETS[name])
    atheris.Fuzz()


if __name__ == "__main__":
    main()
