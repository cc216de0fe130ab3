from tests.support.scenes import SHOP

TEXT = "Parcel (2 of 3)\nis = on its way)"


def push(session, title, text):
    session.do(
        "app broadcast", action=f"{SHOP}.PUSH", package=SHOP, extras=[f"title={title}", f"text={text}"]
    )


def test_a_pushed_notification_is_listed_checked_and_opened(session, phone):
    assert session.do("system notifications list")["notifications"] == []
    phone.android.notices.post("com.android.settings", "Private", "Code 1234")
    push(session, "Shipped", TEXT)
    push(session, "Shipped", "Parcel 3")

    listed = session.do("system notifications list", package=SHOP)["notifications"]

    assert [(each["title"], each["text"]) for each in listed] == [("Shipped", "Parcel 3"), ("Shipped", TEXT)]
    session.do("expect notification", text="(2 of 3)", package=SHOP)
    missed = session("expect notification", text="Private", package=SHOP, timeout_ms=1)
    assert (missed["verdict"], "Parcel 3" in missed["detail"], "1234" in missed.text) == (
        "failed",
        True,
        False,
    )
    assert session("system notifications open", text="Parcel").code == "ERR_AMBIGUOUS_SELECTOR"
    assert session("system notifications open", text="Refund").code == "ERR_NOT_FOUND"
    assert not phone.inputs

    opened = session.do("system notifications open", text="2 of 3")

    assert opened["opened"] == phone.foreground == f"{SHOP}/.CartActivity"
    assert [each.text for each in phone.android.notices.posted] == ["Parcel 3", "Code 1234"]
    assert phone.unknown_commands == []


def test_a_report_that_hides_or_lacks_the_text_is_undetermined(session, phone):
    record = "    NotificationRecord(0x1: pkg=a.b user=0)\n"
    record += "      extras={\n          android.title=String [length=4]\n      }\n"
    phone.faults.answer(
        "dumpsys notification", f"Current Notification Manager state:\n  Notification List:\n{record}"
    )
    assert session("expect notification", text="Paid", timeout_ms=1)["verdict"] == "undetermined"

    phone.faults.clear()
    phone.faults.answer("dumpsys notification", "Can't find service: notification\n")
    assert session("expect notification", text="Paid", timeout_ms=1)["verdict"] == "undetermined"
