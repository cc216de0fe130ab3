"""A virtual Android phone that speaks adbd's wire protocol. See docs/virtual-phone.md.

It imports no product code, so that it cannot share the product's mistakes.
"""

from .faults import Faults
from .phone import VirtualPhone
from .records import Element, Input, Request

__all__ = ["Element", "Faults", "Input", "Request", "VirtualPhone"]
