"""Exact linear systems. Nothing here knows of decision processes."""
