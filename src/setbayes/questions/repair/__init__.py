"""The consistent numbers nearest to the stated ones."""
