"""Exact linear systems and polynomial roots. Nothing here knows of decision processes."""
