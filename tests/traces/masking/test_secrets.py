"""How a device's secrets follow its screens."""

import pytest

from agentweb.core.wording import MASK
from devices.screen import read_screen
from tests.support.scenes import label, screen, view
from traces.masking import Secrets
from traces.masking.vault import Vault

ELSEWHERE = label("Welcome")


def field(text, name="code", top=600, **attributes):
    stated = {"focused": True, "hint": "", "resource_id": name and f"app:id/{name}"} | attributes
    return view((0, top, 1080, top + 100), kind="android.widget.EditText", text=text, **stated)


def preview(text):
    return label(text, resource_id="com.android.systemui:id/text_preview")


def stored(secrets, *children):
    """The texts of a screen, as they would be stored after a look at it."""
    dump = screen(*children)
    secrets.see(read_screen(dump))
    return [node.text for node in read_screen(secrets.mask_dump(dump)).nodes[1:]]


def typed(text, **attributes):
    secrets = Secrets()
    secrets.add(text, into=read_screen(screen(field("", **attributes))).nodes[-1])
    return secrets


@pytest.mark.parametrize("name", ["code", ""])
@pytest.mark.parametrize(
    "edits",
    [
        ["Short9xQz", "Short9xQ", "Shor", "S", "Sx1", "Sx1-and-more"],
        ["Short9xQz", "hort9xQz", "horXt9xQz"],
        ["739", "73", "738"],
        ["4111111111111111", "4111 1111 1111 1111", "4111 1111 11"],
    ],
)
def test_a_field_stays_masked_while_it_is_edited_and_so_do_its_echoes(edits, name):
    secrets = typed(edits[0], name=name)
    other = field("ada@example.com", name and "email", top=300, focused=False)

    for value in edits:
        shown = stored(secrets, other, field(value, name), label(f"Is {value} right?"))
        assert shown == ["ada@example.com", MASK, f"Is {MASK} right?"]


def test_a_field_that_was_emptied_or_set_anew_holds_no_secret():
    emptied, set_anew = typed("me@example.com"), typed("me@example.com")
    stored(emptied, field(""))
    set_anew.release(read_screen(screen(field("me@example.com"))).nodes[-1])

    assert stored(emptied, field("ada@example.com")) == stored(set_anew, field("ada@example.com"))
    assert stored(emptied, field("ada@example.com")) == ["ada@example.com"]


def test_another_screens_field_with_the_same_id_is_left_alone():
    assert stored(typed("Short9xQz"), field("Main Street 4")) == ["Main Street 4"]


def test_a_short_secret_is_masked_for_as_long_as_it_shows():
    secrets = typed("739")
    stored(secrets, field("739"), label("CVV 739"))
    secrets.end_session()
    assert stored(secrets, label("CVV 739")) == [f"CVV {MASK}"]

    for back in (field("739"), label("CVV 739")):
        secrets.end_session()
        stored(secrets, ELSEWHERE)
        assert stored(secrets, label("739 reviews")) == ["739 reviews"]
        assert secrets.mask_log_line("paid with 739") == f"paid with {MASK}"
        assert "739" not in stored(secrets, back)[0]


def test_one_digit_of_a_code_is_forgotten_with_its_screen():
    secrets = typed("1")
    assert stored(secrets, field("1"), label("1")) == [MASK, MASK]
    secrets.end_session()
    stored(secrets, ELSEWHERE)

    assert stored(secrets, label("1")) == ["1"]
    assert not secrets.may_show


def test_typing_key_by_key_forgets_its_own_beginnings_and_no_earlier_secret():
    secrets = Secrets()
    for pin in ("4821", "4821507"):
        for length in range(len(pin)):
            secrets.add(pin[: length + 1], replacing=pin[:length])

    assert secrets.mask("482, 4821, 48215, 4821507") == f"482, {MASK}, {MASK}5, {MASK}"


def test_a_password_that_we_did_not_type_is_learnt_once_it_is_readable():
    in_a_web_view, revealed = Secrets(), Secrets()
    stored(in_a_web_view, field("plain-text-9", password=True))
    stored(revealed, field("•" * 12, password=True))

    assert stored(revealed, field("plain-text-9")) == [MASK]
    assert in_a_web_view.mask("got plain-text-9") == f"got {MASK}"


def test_an_old_androids_hint_is_no_password():
    secrets = Secrets()
    stored(secrets, view((0, 0, 9, 9), kind="android.widget.EditText", text="Your password", password=True))

    assert not secrets


def test_copied_text_is_masked_until_a_paste_shows_what_it_is():
    password, address = Secrets(), Secrets()
    for secrets in (password, address):
        secrets.add_copied("Main Street 4")
        assert stored(secrets, preview("Main Street 4")) == [MASK]

    assert stored(address, field("Main Street 4")) == ["Main Street 4"]
    stored(password, field("•" * 13, password=True))
    password.end_session()
    stored(password, ELSEWHERE)
    assert stored(password, field("Main Street 4", "other")) == [MASK]


def test_the_preview_of_somebody_elses_clipboard_is_masked_unless_the_app_shows_it_too():
    assert stored(Secrets(), preview("from the host")) == [MASK]
    assert stored(Secrets(), label("Code SAVE20"), preview("SAVE20")) == ["Code SAVE20", "SAVE20"]


def test_the_vault_gives_back_what_it_took_and_holds_none_of_it_in_clear(tmp_path):
    vault = Vault(tmp_path / "masking")
    secrets = Secrets(save=lambda memory: vault.write("a.sealed", memory))
    secrets.add("Short9xQz\ud83d")
    secrets.add("739", into=read_screen(screen(field(""))).nodes[-1])

    assert Vault(tmp_path / "masking").read_all() == ({"a.sealed": secrets.memory}, [])
    sealed = tmp_path / "masking/a.sealed"
    assert b"Short9" not in sealed.read_bytes()
    sealed.write_bytes(sealed.read_bytes()[:-1])
    assert vault.read_all() == ({}, [sealed])


def test_what_could_not_be_saved_is_saved_at_the_next_look(tmp_path):
    vault = Vault(tmp_path / "not-yet/masking")
    secrets = Secrets(save=lambda memory: vault.write("a.sealed", memory))
    secrets.add("Short9xQz")
    (tmp_path / "not-yet").mkdir()
    stored(secrets, ELSEWHERE)

    assert list(vault.read_all()[0]["a.sealed"].secrets) == ["Short9xQz"]
