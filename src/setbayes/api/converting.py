"""Knowledge as text of the language."""

__all__: list[str] = []
