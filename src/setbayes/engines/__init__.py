"""The algorithms that optimise over one kind of knowledge."""
