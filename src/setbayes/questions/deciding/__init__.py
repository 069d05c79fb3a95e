"""Choosing among acts: what each may bring, how they compare, and what each criterion keeps."""
