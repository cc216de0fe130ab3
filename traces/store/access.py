"""Which stored files a viewer may have. Some are kept as the device gave them, with no secret masked."""

from django.db.models import Q

from agentweb.core.permissions import Caller, Role
from traces.models import Artifact

# A file from a device never gets one of these extensions: they are for trees, logs and replies.
_ALWAYS_MASKED = ("txt", "xml")
# Pictures and exports, unless one was pulled from a device.
_MASKED_IF_OURS = ("png", "jpg", "jpeg", "webp", "zip", "md", "html", "report", "aea", "har")
_FROM_A_DEVICE = Q(kind__startswith="file ") | Q(kind__startswith="reliability ")


def require_readable(caller: Caller, name: str) -> None:
    extension = name.rpartition(".")[2]
    if caller.can_operate or extension in _ALWAYS_MASKED:
        return
    if extension not in _MASKED_IF_OURS or Artifact.objects.filter(_FROM_A_DEVICE, file=name).exists():
        caller.require(Role.OPERATOR, to="artifact get on a file that is not masked")
