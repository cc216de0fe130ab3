"""What the layers above may want to hear of."""

from django.dispatch import Signal

# Sent with `failure` and `reopened`, on the worker, inside the transaction that files the failure.
failure_opened = Signal()
