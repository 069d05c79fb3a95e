"""Linear knowledge: exact linear programs that never list the worlds."""
