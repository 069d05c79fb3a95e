"""What questions return: records that print as text, HTML or JSON."""
