"""The .kb language: text to tokens, tokens to syntax, syntax to the model."""
