"""What the layers above can hear of a device."""

from django.dispatch import Signal

# Sent with `phone` and `screen` for each look, before anybody else has that screen.
screen_seen = Signal()
# Sent with `phone` each time that a device has become ready, on a thread of that device's own.
connected = Signal()
