from tests.support.scenes import SHOP
from tests.support.server import eventually
from tests.traces.support import unique


def verdict(session, pattern, **fields):
    return session("expect log", pattern=pattern, timeout_ms=1, **fields)["verdict"]


def test_a_line_counts_from_the_last_input_and_never_from_before_the_session(rig, server, phone):
    phone.log("Signed in")
    session = server.open_session(rig.serial)
    assert verdict(session, "Signed in") == "failed"
    session.do("app launch", package=SHOP)
    session.do("action tap", ref="id:guest")

    assert session.do("expect log", pattern="^Sign.d in$", tag="Shop", package=SHOP)["detail"].endswith(
        '"Signed in"'
    )
    for other in ({"tag": "Sho"}, {"level": "warn"}, {"package": "com.android.settings"}):
        assert verdict(session, "Signed in", **other) == "failed"
    # The two clocks are compared only as closely as a call to the device is quick.
    eventually(lambda: session.do("action key", key="tab") and verdict(session, "Signed in") == "failed")
    assert verdict(session, "Signed in", since="1h", package=SHOP) == "passed"
    assert session("expect log", pattern="(").code == "ERR_INVALID_LOG_PATTERN"


def test_the_log_is_printed_by_tag_and_pattern_with_nothing_that_a_terminal_obeys(session, phone):
    for number in range(205):
        phone.log(f"order {number}\x1b[2J", tag="Orders")
    phone.log("order 7", tag="Other")

    few = session("artifact logs", tag="Orders", pattern=r"order 7\b", as_text=True).text
    many = session("artifact logs", tag="Orders", as_text=True).text.splitlines()

    assert (len(few.splitlines()), "order 7" in few, "\x1b" in few) == (2, True, False)
    assert ("order 5" in many[0], len(many)) == (True, 201)
    assert many[-1].endswith("(205 lines, of which the last 200 are above)")


def test_a_pattern_cannot_match_a_secret_in_a_log_that_is_followed(session, phone):
    secret = unique("Loquat")
    session.do("action clipboard set", text=secret, secret=True)
    cursor = session.do("artifact logs", follow=True, tag="Vault", pattern="Loquat|end")["cursor"]

    def printed():
        phone.log(f"key {secret}", tag="Vault")
        phone.log("end", tag="Vault")
        return session.do("artifact logs", follow=True, cursor=cursor).json.get("output")

    assert " key " not in eventually(printed)
