"""`ui parse` and the virtual phone each have a reader of their own, and must agree on a saved file."""

import pytest

from devices.screen import read_screen
from devices.virtual.ui.saved import load_screen
from tests.screen.dumps import dump, page, text


@pytest.mark.parametrize(("encoding", "words"), [("ISO-8859-1", "Café"), ("GBK", "中文"), ("UTF-32", "é中")])
def test_both_read_a_declared_encoding(tmp_path, encoding, words):
    data = dump(page(text(words, 100))).replace("UTF-8", encoding).encode(encoding)
    (tmp_path / "saved.xml").write_bytes(data)

    (window,) = load_screen(tmp_path / "saved.xml").windows

    assert window.root.children[0].text == read_screen(data).nodes[1].text == words


def test_the_phone_does_not_drop_a_second_dump_in_silence(tmp_path):
    (tmp_path / "two.xml").write_text(2 * dump(page(text("Pay", 100))))
    with pytest.raises(ValueError, match="more than one"):
        load_screen(tmp_path / "two.xml")
