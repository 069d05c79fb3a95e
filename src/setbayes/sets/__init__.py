"""Sets of distributions, all behind the seam in `base`."""
