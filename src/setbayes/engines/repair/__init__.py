"""The nearest numbers under which some conflicts dissolve, in floating point."""
