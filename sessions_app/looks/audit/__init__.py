"""The accessibility audit, from a tree and a picture. It needs no device."""
