"""Opening, finding and closing sessions, and running a command in one."""
