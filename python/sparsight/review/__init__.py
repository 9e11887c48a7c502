"""What a person looks at: drawings, overlays, the report, and results in a notebook."""
