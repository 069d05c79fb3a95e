"""Pictures. They use no colour that carries meaning, so they read in grey."""
