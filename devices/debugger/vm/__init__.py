"""The running program, under the names that the VM knows."""
