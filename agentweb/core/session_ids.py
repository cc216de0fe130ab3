# MCP puts it before the id of a session that it has found or opened for an agent, who named none.
FOUND_SESSION = "~"
