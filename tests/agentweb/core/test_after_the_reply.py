from types import SimpleNamespace

from agentweb.core import replies
from agentweb.core.schema import Done


def test_a_fault_after_the_reply_is_logged_and_stops_no_other_listener(caplog):
    heard = []
    listeners = [
        SimpleNamespace(answered=lambda call, body: 1 / 0),
        SimpleNamespace(answered=lambda call, body: heard.append(body)),
    ]
    call = SimpleNamespace(listeners=lambda: listeners, job=SimpleNamespace(diagnostic_id="0123456789ab"))
    reply = replies.Reply.of(Done(), "0123456789ab")

    replies.answered(call, reply)

    [record] = caplog.records
    assert ("0123456789ab" in record.getMessage(), record.exc_info[0]) == (True, ZeroDivisionError)
    assert heard == [reply.body]
