"""Comparing a screenshot with its baseline, and putting the difference into words. It needs no device."""
