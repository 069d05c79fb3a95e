"""One thin adapter per outside solver, and exact arithmetic on top of them."""
