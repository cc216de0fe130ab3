"""A Material 3 scheme, and sizes in pixels at 420 dpi."""


class Color(str):
    """As in the light theme. A plain string is the same in both."""

    dark: str

    def __new__(cls, light: str, dark: str) -> "Color":
        color = super().__new__(cls, light)
        color.dark = dark
        return color


PRIMARY = Color("#3a5ba9", "#b2c5ff")
ON_PRIMARY = Color("#ffffff", "#0f2a63")
PRIMARY_CONTAINER = Color("#dae2ff", "#27428f")
ON_PRIMARY_CONTAINER = Color("#0f2a63", "#dae2ff")
SURFACE = Color("#faf8ff", "#121318")
SURFACE_CONTAINER = Color("#eeedf6", "#1e1f25")
SURFACE_HIGH = Color("#e3e2ec", "#33343a")
SURFACE_BRIGHT = Color("#ffffff", "#38393f")
ON_SURFACE = Color("#1a1b21", "#e3e2e9")
ON_SURFACE_VARIANT = Color("#45464f", "#c5c6d0")
OUTLINE = Color("#757780", "#8f909a")
DISABLED = Color("#97979f", "#74757d")
ERROR = Color("#ba1a1a", "#ffb4ab")
SUCCESS = Color("#2c6a2f", "#94d78f")
INK = "#1a1b21"  # for what lies on a tint that is light in both
WHITE = "#ffffff"
BLACK = "#000000"

DISPLAY = 94
HEADLINE = 66
TITLE = 56
BODY = 43
LABEL = 38
CAPTION = 32

DENSITY = 420
MARGIN = 48
STATUS_BAR_HEIGHT = 110
NAVIGATION_BAR_HEIGHT = 126
APP_BAR_HEIGHT = 168
BUTTON_HEIGHT = 136
FIELD_HEIGHT = 148
