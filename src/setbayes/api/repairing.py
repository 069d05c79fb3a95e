"""Repair, batches and pictures."""

__all__: list[str] = []
