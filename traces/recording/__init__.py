"""Each command's step, with its masked trees, frames and log."""
