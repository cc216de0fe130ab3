"""scrcpy's server, in its 3.3 protocol: one H.264 stream and a control socket."""
