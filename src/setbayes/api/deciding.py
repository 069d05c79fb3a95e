"""Decisions, audits and pools."""

__all__: list[str] = []
