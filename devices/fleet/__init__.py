"""The devices that a worker owns: their lanes, leases and heartbeats."""
