"""What a caller does: sessions, snapshots, actions and checks."""
