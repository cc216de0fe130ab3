"""Files as people save them, for `ui parse`, `batch`, and the virtual phone, which has its own reader."""

import pytest

from agentweb.cli.arguments import UsageError
from agentweb.cli.commands import batch, parse
from devices.screen import read_screen
from devices.virtual.ui.saved import load_screen
from tests.devices.screen.dumps import dump, page, text


@pytest.mark.parametrize(
    ("encoding", "words"), [("ISO-8859-1", "Café"), ("GBK", "中文"), ("UTF-32", "é中"), ("UTF-32-BE", "é中")]
)
def test_both_read_a_declared_encoding(tmp_path, encoding, words):
    data = dump(page(text(words, 100))).replace("UTF-8", encoding).encode(encoding)
    (tmp_path / "saved.xml").write_bytes(data)

    (window,) = load_screen(tmp_path / "saved.xml").windows

    assert window.root.children[0].text == read_screen(data).nodes[1].text == words


def test_the_phone_does_not_drop_a_second_dump_in_silence(tmp_path):
    (tmp_path / "two.xml").write_text(2 * dump(page(text("Pay", 100))))
    with pytest.raises(ValueError, match="more than one"):
        load_screen(tmp_path / "two.xml")


def test_parse_warns_of_a_file_that_is_not_in_its_declared_encoding(tmp_path, capsys):
    (tmp_path / "saved.xml").write_bytes(dump(page(text("설정", 100))).encode("cp949"))

    assert parse.run({"file": str(tmp_path / "saved.xml"), "format": "text"}) == 0
    assert "another encoding" in capsys.readouterr().err


def test_a_no_break_space_parts_the_words_of_a_batch_unless_it_is_quoted():
    (command,) = batch.compile_lines(["action\u00a0set-text id:price '5\u00a0€'"])
    assert (command["command"], command["text"]) == ("action set-text", "5\u00a0€")


@pytest.mark.parametrize(("line", "cause"), [("# Later", "no command"), ("action back # out", "comment")])
def test_a_batch_says_what_is_wrong_with_its_comments(line, cause):
    with pytest.raises(UsageError, match=cause):
        batch.compile_lines([line])
