from hypothesis import given, settings
from hypothesis import strategies as st

from devices.parsers.notifications import Notification, parse_notifications


def record(package, extras, flags="0x10", more=""):
    return (
        f"    NotificationRecord(0x0a1b: pkg={package} user=UserHandle{{0}} id=1 tag=null: Notification())\n"
        f"      flags={flags}\n      notification=\n{more}            extras={{\n"
        + "".join(f"                android.{key}={value}\n" for key, value in extras.items())
        + "            }\n      publicNotification=\n"
        "            extras={\n                android.title=String (Locked)\n            }\n"
    )


def report(*records):
    return "Current Notification Manager state:\n  Notification List:\n" + "".join(records)


def test_only_what_the_shade_shows_is_listed():
    actions = '            actions={\n                [0] "Reply" -> PendingIntent{1}\n              }\n'
    extras = {"title": "SpannableString (Ada)", "text": "String (Hi)", "bigText": "String (Hi there)"}
    printed = report(
        record("a.chat", extras | {"people": "String[] (1)\n                  [0] ada"}, more=actions),
        record("a.chat", extras, "0x210"),
        record("a.chat", extras, "AUTO_CANCEL|GROUP_SUMMARY"),
        "  \n  Enqueued Notification List:\n",
        record("a.later", extras),
    )

    assert parse_notifications(printed) == [Notification("a.chat", "Ada", "Hi", "Hi there", ["Reply"], False)]
    assert parse_notifications("Can't find service: notification") is None


@settings(max_examples=60, derandomize=True, deadline=None)
@given(*[st.text('a =(){}\n"é', max_size=12)] * 2)
def test_any_text_is_read_back(title, text):
    (found,) = parse_notifications(
        report(record("a.b", {"title": f"String ({title})", "text": f"String ({text})"}))
    )

    assert (found.title, found.text, found.is_redacted) == (title, text, False)
