"""The shape of a set, and the principles of a rule."""

__all__: list[str] = []
