"""What `scripts/generate` derives from the command table. None of it is in the wheel."""
