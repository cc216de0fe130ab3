import pytest

from agentweb.cli.arguments import HelpWanted, UsageError, parse_fields, split_command
from agentweb.cli.examples import EXAMPLES
from agentweb.cli.help import help_for
from agentweb.client.table import next_words, specs_for
from tests.agentweb.cli import lines
from tests.support.server import SPECS


@pytest.mark.parametrize("example", EXAMPLES)
def test_an_example_is_a_valid_command(example):
    lines.check(f"agentweb {example}")


def test_the_first_page_has_the_loop_and_leads_to_the_rest():
    page = help_for("", SPECS)

    assert len(page.splitlines()) <= 40
    assert all(words in page for words in ("agentweb action tap", "\n  device ", "`agentweb help all`"))
    assert "webhook" not in page


def test_each_group_has_a_section_and_examples():
    with pytest.raises(HelpWanted) as wanted:
        parse("help all")
    overview = help_for(wanted.value.topic, SPECS)

    assert "More:" not in overview
    for group in next_words("", SPECS):
        assert f"\n  {group} " in overview
        assert group in SPECS or f"Examples:\n  agentweb {group} " in help_for(group, SPECS), group


@pytest.mark.parametrize("line", ["help action tap", "action help tap", "action tap -h"])
def test_help_may_be_asked_for_in_any_place(line):
    with pytest.raises(HelpWanted) as wanted:
        parse(line)

    assert wanted.value.topic == "action tap"


def parse(line):
    name, rest = split_command(line.split(), specs_for(line.split()))
    return parse_fields(name, SPECS[name], rest)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("sesion start", "Did you mean `session`?"),
        ("tap g1a1", "Did you mean `action tap`?"),
        ("screenshot", "Did you mean `ui screenshot` or `expect screenshot` or `artifact screenshot`?"),
        ("ui tap g1a1", "Did you mean `action tap`?"),
        ("action click g1a1", "Did you mean `action tap`?"),
        ("action set_text a b", "Did you mean `action set-text`?"),
        ("device wifi off", "Did you mean `device set wifi`?"),
        ("session xyzzy", "`session` has start, stop"),
        ("session", "Add one of: start, stop"),
        ("--json ui snapshot", "Options go after it."),
        ("action tap g1a1 --timeout 5", "Did you mean `--timeout-ms`?"),
        ("action tap g1a1 -settle", "Did you mean `--settle`"),
        ("action tap --ref g1a1", "Give REF as an argument"),
        ("action tap g1a1 –settle", "long dash"),
        ("action type -x", "Put `--` before"),
    ],
)
def test_a_near_miss_is_led_to_the_right_words(line, message):
    with pytest.raises(UsageError) as misuse:
        parse(line)

    assert message in str(misuse.value)


def test_each_command_is_loaded_alone():
    for name, spec in SPECS.items():
        assert specs_for([*name.split(), "x"]) == {name: spec}
