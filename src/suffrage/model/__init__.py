"""What a model is, and how it predicts, prints, draws, exports and stores itself."""
