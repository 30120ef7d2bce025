"""Models as the arrays of pymdptoolbox and QuantEcon."""

from mdpsolve.formats.arrays.reader import from_arrays
from mdpsolve.formats.arrays.writer import to_arrays

__all__ = ["from_arrays", "to_arrays"]
