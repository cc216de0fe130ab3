import base64
import json
import string
import unicodedata
from urllib.parse import quote

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from agentweb.core.redaction import redact_json, redact_text
from agentweb.core.wording import MASK
from devices.parsers.windows import parse_windows
from devices.screen import read_screen, wording
from tests.support.scenes import button, label, screen, view
from traces.failures import signatures
from traces.masking import Masker, Secrets
from traces.masking.finder import fold
from traces.masking.lookalikes import lookalikes, possible_secrets


def knowing(*values):
    secrets = Secrets()
    for value in values:
        secrets.add(value)
    return secrets


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("Authorization: Bearer abc.def", "Authorization: Bearer @"),
        ("Basic dXNlcjpwYXNz and the Basic plan", "Basic @ and the Basic plan"),
        ("https://ada:p%40ss@example.com/a", "https://ada:@@example.com/a"),
        ("app://x?code=7&page=2#access_token=z", "app://x?code=@&page=2#access_token=@"),
        ("/f?sig=1&Signature=2&api_key=3&zip_code=4", "/f?sig=@&Signature=@&api_key=@&zip_code=4"),
    ],
)
def test_credentials_are_known_by_their_place(text, kept):
    assert redact_text(text) == kept.replace("@@", f"{MASK}\0").replace("@", MASK).replace("\0", "@")


def test_credentials_are_known_by_their_name():
    fields = {
        "apiKey": "a",
        "nested": [{"db_password": 7}],
        "secret": True,
        "local": {"name": "token", "value": "t"},
    }

    assert redact_json(fields) == {
        "apiKey": MASK,
        "nested": [{"db_password": MASK}],
        "secret": True,
        "local": {"name": "token", "value": MASK},
    }


def test_a_secret_is_masked_when_cut_or_encoded_and_a_short_one_only_as_a_word():
    secrets = Secrets()
    for value in ("correct horse battery 🔑", "42"):
        secrets.add(value)
    encoded = base64.b64encode("correct horse battery 🔑".encode()).decode()

    for echo in (
        "correct horse battery ..",
        "correct horse bat",
        "CORRECT+HORSE+BATTERY+%F0%9F%94%91",
        encoded.rstrip("="),
    ):
        assert secrets.mask(f"<{echo}>") == f"<{MASK}>"
    assert secrets.mask("correct h… 42 1420") == f"{MASK}… {MASK} 1420"
    assert secrets.mask_log_line("12-25 09:42:00.000    42    42 I Pin: 42").endswith(
        f"   42    42 I Pin: {MASK}"
    )


_SECRETS = st.text(string.ascii_letters + string.digits + "\"'<>&\\ #%é中", min_size=4, max_size=30).filter(
    lambda text: len(text.strip()) >= 4
) | st.sampled_from(["node", "true", "android", "password", "1040", "text"])


@settings(max_examples=150, derandomize=True, deadline=None)
@given(_SECRETS, st.text(string.ascii_letters + " \"'", max_size=8))
def test_masking_a_dump_hides_any_secret_and_keeps_the_tree(secret, around):
    field = view((0, 600, 1080, 700), kind="android.widget.EditText", text="•••d", password=True)
    dump = screen(label(f"{around}{secret}{around}"), button("Go", content_desc=secret), field)
    secrets = Secrets()
    secrets.add(secret)

    before, after = read_screen(dump), read_screen(secrets.mask_dump(dump))

    assert [(n.class_name, n.bounds, n.clickable) for n in after.nodes] == [
        (n.class_name, n.bounds, n.clickable) for n in before.nodes
    ]
    assert not any(secret in words.replace(MASK, "\0") for n in after.nodes for words in (n.text, n.desc))
    assert after.nodes[-1].text == "••••"


def test_folding_keeps_the_place_of_every_character():
    everything = "".join(map(chr, range(0x110000)))

    assert len(fold(everything)) == len(everything)


_ANY_ALPHABET = st.text(
    st.characters(categories=["L", "M", "N", "P", "S"]) | st.sampled_from("İıIiΣσςßẞǅﬁŉΐ"),
    min_size=1,
    max_size=30,
).filter(lambda text: text.strip(".") and max(text) != ".")


@settings(max_examples=300, derandomize=True, deadline=None)
@given(_ANY_ALPHABET)
@example("İstanbul-Parola-1453")
@example("ΟΔΥΣΣΕΑΣ-ΚΩΔΙΚΟΣ")
@example("μυστικός-κωδικός")
def test_a_secret_in_any_alphabet_is_masked_whole(secret):
    secrets = knowing(secret)
    cases = [secret, secret.upper(), secret.lower(), secret.casefold()]
    composed = [unicodedata.normalize(form, secret) for form in ("NFC", "NFD")]

    for echo in [*cases, *composed, quote(secret, safe=""), json.dumps(secret)[1:-1]]:
        assert secrets.without_secrets(f"\t{echo}\t") == f"\t{MASK}\t"


def test_a_secret_is_found_after_letters_that_grow_and_among_words_without_spaces():
    assert knowing("Parola-1453").mask("İİİ parola-1453 İ") == f"İİİ {MASK} İ"
    assert knowing("秘密词").mask("密码是秘密词吗") == f"密码是{MASK}吗"


def test_a_secret_is_found_in_a_snapshots_line_inside_json():
    secret = 'a"b\\c\u202e-4410'
    reply = json.dumps(
        {"was": f"value={wording.quote(secret, 80)}", "cut": wording.quote(secret, 5)}, ensure_ascii=False
    )

    assert knowing(secret).mask(reply).count(MASK) == 2
    assert knowing(secret).mask_json(json.loads(reply)) == {"was": f'value="{MASK}"', "cut": f'"{MASK}"…'}


def test_secrets_that_overlap_leave_nothing_and_masking_twice_changes_nothing():
    secrets = knowing("abcd12", "12wxyz", "dact")

    assert secrets.mask("<abcd12wxyz>") == secrets.mask(f"<{MASK}>") == f"<{MASK}>"


def test_a_thousand_secrets_are_all_found():
    values = [f"{number:03}-key-{number:03}" for number in range(300)] + ["7z"]

    assert knowing(*values).mask(" ".join([*values, "7zip"])) == f"{MASK} " * len(values) + "7zip"


@pytest.mark.parametrize("stated", [{}, {"hint": ""}, {"hint": "Password"}])
def test_a_password_field_that_holds_plain_text_is_masked_though_nobody_typed_it(stated):
    dump = screen(
        view((0, 0, 9, 9), kind="android.widget.EditText", text="a<b'c\"d", password=True, **stated)
    )

    assert read_screen(Secrets().mask_dump(dump)).nodes[-1].text == "•" * 7


@pytest.mark.parametrize("secret", ["Ab3#x", "elevenlette", "739", "true", "Window"])
@pytest.mark.parametrize("title", ["{}", "Code {} sent"])
def test_a_title_is_masked_and_the_rest_of_the_report_stays(secret, title):
    def report(shown):
        return (
            f"  Window #0 Window{{1e0a6c0 u0 {shown}}}:\n"
            "    mFrame=[0,739][1080,2400] isVisible=true\n"
            f"    WindowStateAnimator{{a0cb876 {shown}}}:\n"
            f"      mSurface=Surface(name={shown}#12)/@0x8e2ae77\n"
            f"  mCurrentFocus=Window{{1e0a6c0 u0 {shown}}}\n"
        )

    masked = knowing(secret).mask_window_text(report(title.format(secret)))

    assert masked == report(title.format(MASK))
    assert parse_windows(masked).focus.visible


@pytest.mark.parametrize("secret", ["shop", "State", "Activity", "crash", "58", "java", "timed", "input"])
def test_a_secret_that_is_spelled_like_code_changes_no_crash(secret):
    stack = ["at dev.agentweb.shop.AccountActivity.crash(AccountActivity.kt:58)"]
    java = {"kind": "java", "package": "dev.agentweb.shop", "summary": "java.lang.IllegalStateException: x"}
    anr = java | {
        "kind": "anr",
        "summary": "Input dispatching timed out (dev.agentweb.shop/.AccountActivity)",
    }
    secrets = knowing(secret)

    assert secrets.mask_json(java | {"stack": stack}) == java | {"stack": stack}
    for crash in (java | {"stack": stack}, anr | {"stack": []}):
        assert signatures.of_crash(secrets.for_signature(crash)) == signatures.of_crash(crash)


def test_a_signature_is_not_made_from_an_echo():
    assert knowing("Tangerine-4410").for_signature("no user Tangerine-4410") == f"no user {MASK}"


@pytest.mark.parametrize(
    "text",
    [
        "set-text id:pin ${PIN} secret=true",
        "isPassword=false, token=null)",
        "/login?token=${TOKEN}&page=2",
        "tap coords:739,1200",
    ],
)
def test_what_is_no_secret_stays(text):
    assert knowing("739").mask(text) == text


def test_a_value_that_only_begins_like_a_switch_is_masked():
    assert redact_text("password=trueblue") == f"password={MASK}"


def test_lookalikes_do_not_depend_on_the_guess():
    def found(guess):
        return lookalikes(f"Was it ({guess}), on build 4410 of the follow-up?", ["Tangerine-4410", "739"])

    assert found("Tangerine-4410") == found("Mandarine-7777") == [(8, 22)]
    assert found("739") == found("000") == [(8, 11)]
    assert lookalikes("密码是Tangerine-4410但不对", ["Mandarine-7777"]) == [(3, 17)]


def test_without_the_secrets_all_that_could_be_one_is_masked():
    masked = Masker(possible_secrets).mask("Step 12 fails with hunter2, or the PIN 4410 again.")

    assert masked == f"Step 12 fails with {MASK} or the PIN {MASK} again."
