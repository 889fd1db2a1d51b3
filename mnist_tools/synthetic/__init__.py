"""Seeded pictures of handwriting: what the bundled models learn from, and what the demo and the tests read."""
