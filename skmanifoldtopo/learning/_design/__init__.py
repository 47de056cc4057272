"""The choice of rows to label."""
