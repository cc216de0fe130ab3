"""The screen model: dumps, snapshots, refs, selectors and hit testing, as pure functions."""

# Each name that is imported here is for the other packages to use.
# mypy: implicit-reexport
# ruff: noqa: F401

from .checks import Presence, compare_typed, content_of, presence
from .diffing import Diff, diff
from .doubts import Unreliable
from .dump import BYTES_PER_CHARACTER, DUMP_DEPTH, MAX_DUMP_BYTES, MAX_NODES
from .elements import Element
from .fields import field_of, opened_field
from .geometry import Rect
from .hit_testing import (
    aim,
    free_area,
    is_hittable,
    node_at,
    out_of_reach,
    point_within,
    receiver,
    require_reliable,
    scroller_of,
)
from .identity import relocate
from .listing import Listing, Mode
from .matching import find_all
from .node import Node
from .resolving import Purpose, Resolved, resolve
from .screen import Screen, read_screen
from .selectors import FILTER_KEYS, Point, Ref, Selector, Target, parse_target, selector_from_filters
from .suggestions import suggest_selectors
from .twins import TwinGuard, needs_picture
from .visibility import Visibility, tree_visibility, visibility
from .wording import quote
