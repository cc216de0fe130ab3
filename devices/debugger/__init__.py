"""A debugger for the app under test, speaking JDWP over adb.

`wire` is bytes and `vm` the running program as JDWP gives it. `source` leads back from there to what was
written, and `show` makes replies. The modules beside them decide when the app stops and goes on.
"""
