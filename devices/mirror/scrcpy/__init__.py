"""The fast path: H.264 and input through scrcpy's server."""
