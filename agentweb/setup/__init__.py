"""`agentweb setup`: connects a coding agent's client, with the skill, MCP and the settings that it needs."""
