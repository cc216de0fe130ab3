"""What the layers above can hear of a device."""

from django.dispatch import Signal

# Sent with `phone` and `screen` for each look, before anybody else has that screen.
screen_seen = Signal()
