"""Camera motion: where each frame lies on the ground."""
