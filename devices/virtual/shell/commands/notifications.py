"""`dumpsys notification`, in the layout of `NotificationRecord.dump`, with fewer lines."""

from ...system.notices import Notification
from ...ui.windows import identity
from ..call import Call, command


@command("dumpsys notification")
def notification_report(call: Call) -> None:
    with call.android.lock:
        posted = list(call.android.notices.posted)
    is_redacted = "--noredact" not in call.args
    call.print("Current Notification Manager state:", *["  Notification List:"] * bool(posted))
    for each in posted:
        call.print(*_record(each, call.android.packages[each.package].uid, is_redacted))
    call.print(*["  "] * bool(posted), "  mMaxPackageEnqueueRate=5.0", "  mArchive=Archive (0 notifications)")


def _record(posted: Notification, uid: int, is_redacted: bool) -> list[str]:
    def string(text: str) -> str:
        return f"String [length={len(text)}]" if is_redacted else f"String ({text})"

    key = f"0|{posted.package}|{posted.id}|null|{uid}"
    token = identity(key)
    intent = f"PendingIntent{{{token}: PendingIntentRecord{{{token} {posted.package} startActivity}}}}"
    return [
        f"    NotificationRecord(0x{token:0>8}: pkg={posted.package} user=UserHandle{{0}} id={posted.id} "
        f"tag=null importance=3 key={key}: Notification(channel=default shortcut=null contentView=null "
        "vibrate=null sound=null defaults=0x0 flags=0x10 color=0x00000000 vis=PRIVATE))",
        f"      uid={uid} userId=0",
        f"      opPkg={posted.package}",
        "      flags=0x10",
        f"      key={key}",
        "      notification=",
        "            fullscreenIntent=null",
        f"            contentIntent={intent if posted.on_click else 'null'}",
        "            extras={",
        f"                android.title={string(posted.title)}",
        "                android.reduced.images=Boolean (true)",
        "                android.subText=null",
        f"                android.text={string(posted.text)}",
        "                android.showWhen=Boolean (true)",
        "            }",
        "      publicNotification=",
        "            None",
    ]
