"""What is masked in a URL, a header and a body, and what is left alone."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentweb.core.wording import MASK
from traces.masking import Secrets
from traces.network.masking import mask_message, mask_text
from traces.network.messages import Message

SECRET = "Zq7xW2vK9"
NONE_KNOWN = Secrets()


@pytest.mark.parametrize(
    "text",
    [
        "https://api.example.com/a?access_token=%&page=2",
        "https://maps.example.com/a?key=%",
        "https://example.com/done#id_token=%",
        "https://example.com/a;jsessionid=%",
        "https://example.com/a?X-Amz-Signature=%",
        "https://ada:%@example.com/",
        "https://example.com/go?next=https%3A%2F%2Fexample.com%2F%3Fcode%3D%",
        "https://example.com/ws/eyJhbGciOi.eyJzdWIi.%",
        "user=ada&pwd=%",
        "user%5Bpassword%5D=%",
        '{"user": "ada", "password": "%"}',
        '{"password": "a \\" %"}',
        '{"refreshToken":"%',
        '{"credentials": {"a": [1, {"b": "x"}], "c": "%"}}',
        '{"tokens": ["x", "%"]}',
        '{"cardNumber": "%"}',
        '{"card": {"brand": "visa", "number": "%"}}',
        '{"query": "mutation { signIn(user: \\"ada\\", password: \\"%\\") }"}',
        '[{"name": "password", "value": "%"}]',
        "var settings = {'apiKey': '%'}",
        '<login user="ada" password="%"/>',
        "user=ada&password=it's%",
        '{"variables": "{\\"pin\\": \\"%\\"}"}',
        '{"link": "https://example.com/?a=1\\u0026sig=%"}',
        'event: hello\ndata: {"sessionId": "%"}\n\n',
        '--b\r\nContent-Disposition: form-data; name="password"\r\nContent-Length: 9\r\n\r\n%\r\n--b--',
        "<login><ns:Password type='text'>%</ns:Password></login>",
        '<input type="hidden" name="csrf" value="%">',
    ],
)
def test_a_credential_is_known_by_its_name_or_its_shape(text):
    before, _, after = text.rpartition("%")
    masked = mask_text(before + SECRET + after, NONE_KNOWN)

    assert SECRET not in masked
    assert MASK in masked


@pytest.mark.parametrize(
    "text",
    [
        "https://api.example.com/orders/7?page=2&q=red+mug&postcode=12345",
        '{"code": 404, "key": "colour", "author": "Ada", "shipping": "fast", "card_last4": "4242"}',
        '{\n  "has_password": true,\n  "name": "caf\\u00e9"\n}',
        "<p>Pass the salt</p>",
        '{"label": "Your password:", "order": {"number": "7"}}',
    ],
)
def test_ordinary_text_is_left_as_it_was_sent(text):
    assert mask_text(text, NONE_KNOWN) == text


def test_headers_and_typed_secrets():
    known = Secrets()
    known.add("correct horse")
    named = ("Authorization", "Cookie", "Set-Cookie", "X-Api-Key", "x-goog-api-key", "X-Auth", "X-CSRF-Token")
    kept = [("Accept", "*/*"), ("Idempotency-Key", "7"), ("Access-Control-Allow-Credentials", "true")]
    headers = [*((name, SECRET) for name in named), *kept, ("Location", f"/in?code={SECRET}")]
    masked = mask_message(Message(headers=headers, body="note=correct+horse"), known)

    assert masked.headers == [*((name, MASK) for name in named), *kept, ("Location", f"/in?code={MASK}")]
    assert masked.body == f"note={MASK}"


values = st.recursive(
    st.none() | st.integers() | st.text('ab"\\{}[],: é', max_size=6),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("abc"), inner, max_size=3),
    max_leaves=6,
)


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(values, values, st.integers(0, 200))
def test_json_keeps_all_but_what_is_under_a_secret_name_wherever_it_is_cut(plain, hidden, cut):
    text = json.dumps({"before": plain, "token": [hidden, SECRET], "after": plain})
    masked = json.loads(mask_text(text, NONE_KNOWN))

    assert (masked["before"], masked["token"][1], masked["after"]) == (plain, MASK, plain)
    assert SECRET[:2] not in mask_text(text[:cut], NONE_KNOWN)
