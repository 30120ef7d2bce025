"""An exercise sheet and its key, from one model."""

from mdpsolve.render.worksheet.api import Worksheet, worksheet

__all__ = ["Worksheet", "worksheet"]
