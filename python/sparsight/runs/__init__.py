"""A plan carried out: in memory, to a folder, in parts and in a batch."""
