"""Lines, zones, filters and events: questions put to a job's rows."""
