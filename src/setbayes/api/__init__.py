"""The public functions: where users' text and arrays become model objects."""
