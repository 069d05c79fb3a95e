"""What the user said: immutable and exact, with no numerics."""
