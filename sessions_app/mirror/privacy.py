"""While a secret may be on a device's screen, only its holder sees the real picture."""

import io
import time
from contextlib import suppress
from dataclasses import dataclass, field

from PIL import Image

from agentweb.core.calls import Deadline
from agentweb.core.errors import CommandError
from devices.fleet import leases
from devices.fleet.phone import Phone
from devices.mirror import thumbnails
from sessions_app.models import Session
from traces.masking import secrets_of
from traces.recording import frames

# Somebody who works in the mirror without a session counts as the holder for this long after each input.
_PERSON_HOLDS_S = 60.0
# The mirror asks for each frame.
_HOLDERS_KEPT_S = 0.5
_CAPTURE_S = 10.0
# At this size, no text can be read.
_BLURRED_SIDE = 16


@dataclass
class _Holders:
    users: list[int] = field(default_factory=list)
    is_in_use: bool = False
    read_at: float = float("-inf")
    # Of the secrets and the input. A change in either may come with a new session.
    version: tuple[int, float] = (0, 0.0)


_holders: dict[Phone, _Holders] = {}
_people: dict[Phone, tuple[int, float]] = {}


def note_person(phone: Phone, user_id: int) -> None:
    if _people.get(phone, (None,))[0] != user_id:
        _holders.pop(phone, None)
    _people[phone] = user_id, time.monotonic()


def audience(phone: Phone) -> list[int] | None:
    """The users who may see the real picture now. None stands for everybody."""
    secrets = secrets_of(phone.device.pk)
    # An app can show an old secret at any moment, and a frame is sent long before a tree could tell.
    if not (secrets or secrets.may_show):
        return None
    holders, version = _holders.get(phone, _Holders()), (secrets.version, phone.last_input_at)
    if time.monotonic() - holders.read_at > _HOLDERS_KEPT_S or holders.version != version:
        holders = _holders[phone] = _read_holders(phone)
        holders.version = version
    is_unread = phone.last_input_at > phone.last_look_began
    return holders.users if holders.is_in_use or secrets.memory.shows or is_unread else None


def _read_holders(phone: Phone) -> _Holders:
    device_id, now = phone.device.pk, time.monotonic()
    holding = leases.controller_of(device_id), leases.holds_on([device_id]).get(device_id)
    users = [each.user_id for each in holding if each]
    person, acted_at = _people.get(phone, (0, float("-inf")))
    if not users and now - acted_at < _PERSON_HOLDS_S:
        users = [person]
    if users:
        return _Holders(users, True, now)
    # What is left on the screen belongs to whoever used the device last.
    last = Session.objects.filter(device_id=device_id).order_by("-created_at")[:1]
    if person and all(
        each.closed_at and each.closed_at.timestamp() < time.time() - (now - acted_at) for each in last
    ):
        return _Holders([person], False, now)
    return _Holders([each.owner_id for each in last], any(each.closed_at is None for each in last), now)


def picture_for(phone: Phone, user_id: int, side: int) -> bytes:
    """A JPEG that is no longer than `side`."""
    secrets = secrets_of(phone.device.pk)
    # A secret can come back to the screen at any time, and while automation runs a look costs little.
    can_check = bool(secrets) and phone.automation.status.answers
    users = _read_holders(phone).users if can_check else audience(phone)
    if users is None or user_id in users:
        picture = thumbnails.shared(phone, ("real", users is None), side, thumbnails.capture)
        if (users := audience(phone)) is None or user_id in users:
            return picture
    return thumbnails.shared(phone, "masked", side, _masked)


def _masked(phone: Phone) -> Image.Image:
    """Blacks out the secrets of the trees read before and after it. Without those, all of it is blurred."""
    if phone.automation.status.answers:
        with suppress(CommandError):
            deadline = Deadline.after(_CAPTURE_S)
            before = phone.observe(deadline).screen
            picture = frames.grab_frame(phone, before, deadline)
            screens = [before, phone.observe(deadline).screen]
            if masked := picture and frames.blacked_out(picture, screens, secrets_of(phone.device.pk)):
                return Image.open(io.BytesIO(masked))
    image = thumbnails.capture(phone)
    small = image.reduce(max(1, max(image.size) // _BLURRED_SIDE))
    return small.resize(image.size, Image.Resampling.BICUBIC)
