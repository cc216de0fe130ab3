"""Seeing, stubbing and checking the requests of a device's apps."""
