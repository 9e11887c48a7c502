"""Identities over time, for the points of either job."""
