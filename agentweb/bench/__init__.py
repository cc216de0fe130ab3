"""`agentweb bench`: see docs/bench.md."""
