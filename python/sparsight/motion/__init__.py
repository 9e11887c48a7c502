"""The camera: where each frame lies on the ground, and what is fixed to the sensor."""
