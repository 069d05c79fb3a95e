"""The model as tables: factors, rows and junction trees."""
