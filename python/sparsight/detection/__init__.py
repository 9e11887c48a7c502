"""Point-like moving targets in infrared sequences, by the LSTT tensor model."""
