"""What can be asked of any set."""
