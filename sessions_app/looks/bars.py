"""Where the status bar and the navigation bar are."""

from devices.screen import Rect, Screen

_BAR_TYPES = ("STATUS_BAR", "STATUS_BAR_ADDITIONAL", "NAVIGATION_BAR")


def system_bars(screen: Screen) -> list[Rect]:
    windows = screen.windows.windows if screen.windows else ()
    frames = [Rect(*w.frame) for w in windows if w.visible and w.frame and w.type in _BAR_TYPES]
    frames += [layer.root.bounds for layer in screen.layers if layer.is_bar and layer.nodes]
    # Up to Android 10, the status bar's window grows to hold the shade.
    return [frame for frame in dict.fromkeys(frames) if 0 < 4 * frame.area < screen.bounds.area]
