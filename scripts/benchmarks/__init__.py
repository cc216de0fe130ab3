"""The benchmarks that need the tests' tools: a browser, a JVM, Postgres or captures. None is in the wheel."""
