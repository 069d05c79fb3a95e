"""Rules that pick a best guess: a set in, a set out."""
