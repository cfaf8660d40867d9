import re
from pathlib import Path

import pytest

from tickguard.app_processor.stl import syntax
from tickguard.app_processor.stl.parser import parse
from tickguard.app_processor.stl.specification import read_specifications
from tickguard.app_processor.stl.tokens import quoted
from tickguard.protocol.errors import InputError

FIXTURES = Path(__file__).parents[2] / "fixtures"


def shape(formula):
    return re.sub(r"text='[^']*'", "", repr(parse(formula)))


@pytest.mark.parametrize(
    ("plain", "bracketed"),
    [
        ("a or b and not c", "a or (b and (not c))"),
        ("a implies b implies c or d", "a implies (b implies (c or d))"),
        ("always a and b until[1,2] c", "(always a) and (b until[1,2] c)"),
        ("not x - 1 - 2 * -y < 3", "not (((x - 1) - (2 * (-y))) < 3)"),
        ("-1 <= x < 2 scale 3", "(-1 <= x scale 3) and (x < 2 scale 3)"),
        ("ALWAYS[0:2] (a && !b -> c || d)", "always[0,2]((a and not b) implies (c or d))"),
        ("x\n\t≤ \N{MINUS SIGN}.5e1", "x <= -5"),
    ],
)
def test_precedence_and_other_spellings(plain, bracketed):
    assert shape(plain) == shape(bracketed)


@pytest.mark.parametrize("joint", ["elbow", "left.2", "épaule", "a b", "a-1", 'the "x"', "a."])
def test_any_joint_can_be_named(joint):
    assert parse(quoted(f"outside.{joint}")) == syntax.Flag(f"outside.{joint}")


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("", "at its end: expected a signal"),
        ("always(x < 1", "at its end: expected ')'"),
        ("allways(x < 1)", "did you mean 'always'?"),
        ("x = 1", "column 3, '=': expected an operator such as `and`, or nothing more; equality"),
        ("always(x + 1)", "a number, not a condition"),
        ("abs(x < 1) < 2", "a condition, where a number is needed"),
        ("abs(x, y) < 1", "abs takes one"),
        ("always[2,1] a", "ends at 1 s, before it starts"),
        ("always[-1,1] a", "expected seconds, zero or more"),
        ("always[0,20ms] a", "two plain numbers of seconds"),
        ("x < 1e999", "too large"),
        ("x < 1 scale 0", "above zero"),
        ("__import__('os')", "no such operator"),
        ("(" * 2000, "nested deeper than the limit"),
        ("x" + "+1" * 2000 + "<1", "nested deeper than the limit"),
        ("a " * 3000, "longer than the limit"),
    ],
    ids=lambda text: text[:20],
)
def test_errors_give_the_place_and_the_cause(formula, message):
    with pytest.raises(InputError, match=re.escape(message)):
        parse(formula)


def test_a_file_of_the_first_version_is_read():
    found = read_specifications(FIXTURES / "specs-v1.toml")
    assert [each.name for each in found] == ["reach", "recovers"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[[spec]]\nname = "a"\nformula = "x <"', "spec 'a': formula: at its end"),
        ('[[spec]]\nname = "a"\nformla = "a"', "did you mean 'formula'"),
        ('[[spec]]\nname = "a"\nformula = "a"\n' * 2, "used 2 times"),
        ("spec = []", "give 1 to"),
    ],
)
def test_a_bad_file_is_named(tmp_path, text, message):
    (tmp_path / "bad.toml").write_text(text)
    with pytest.raises(InputError, match=f"bad.toml: .*{message}"):
        read_specifications(tmp_path / "bad.toml")
