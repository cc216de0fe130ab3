"""The shell and its commands. All are simulated: nothing here starts a host process."""
