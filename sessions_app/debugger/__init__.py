"""A session's debugger: its say in other commands, its part of the trace, and its panel."""
