"""The Model Context Protocol: the command table as tools, over stdio and over HTTP."""
