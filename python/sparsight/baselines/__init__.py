"""The comparison methods of both jobs. docs/compare.md defines each."""
