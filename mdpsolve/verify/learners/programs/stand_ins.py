"""Stand-ins for what draws, waits or is not installed. None of it bears on what a program learns."""

import builtins
import math
import os
import random
import re
import time
import tracemalloc
import typing
from collections.abc import Callable, Iterable, Iterator, Set
from functools import cache
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

import numpy as np

from mdpsolve.verify.learners.harness.inert import Inert
from mdpsolve.verify.learners.harness.user_code import seed_globals
from mdpsolve.verify.learners.programs.windows import Canvas, Window

_NEVER_LOADED = {
    *("matplotlib", "mpl_toolkits", "pylab", "seaborn", "plotly", "bokeh", "imageio", "moviepy", "cv2"),
    *(
        "pygame",
        "pyglet",
        "tkinter",
        "Tkinter",
        "PIL",
        "turtle",
        "pyvirtualdisplay",
        "IPython",
        "ipywidgets",
        "webbrowser",
    ),
    *("tqdm", "wandb", "mlflow", "tensorboardX", "huggingface_hub", "numba"),
}
_RETIRED_IN_NUMPY = {
    "int": int,
    "float": float,
    "object": object,
    "object0": np.object_,
    "int0": np.intp,
    "str": str,
    "float_": np.float64,
    "bool8": np.bool_,
    "Inf": np.inf,
    "infty": np.inf,
    "Infinity": np.inf,
    "NINF": -np.inf,
    "NaN": np.nan,
    "NAN": np.nan,
    "product": np.prod,
    "alltrue": np.all,
    "round_": np.round,
    "asscalar": np.ndarray.item,
    "math": math,
    "mat": np.asmatrix,
    "in1d": np.isin,
}
NOTEBOOK_PREFIX = re.compile(r"^ipynb\.fs\.(full|defs)\.")
"""The package `ipynb` imports a notebook under this, and `import_ipynb` under its bare name."""
_MOST_QUESTIONS = 100_000


class _ProgressBar(Inert):
    n, _instances = 0, set[object]()

    def __init__(self, iterable: Iterable[Any] = (), *_: object, **__: object) -> None:
        self._iterable = iterable

    def __iter__(self) -> Iterator[Any]:
        return iter(self._iterable)

    def __bool__(self) -> bool:
        return True

    @staticmethod
    def write(*_: object, **__: object) -> None:
        """It is called on the class too."""


class _StandIn(ModuleType):
    __all__ = ()

    def __getattr__(self, name: str) -> object:
        if name.startswith("__") and name != "__version__":
            raise AttributeError(name)
        if name in ("trange", "tnrange", "prange"):
            return lambda *limits, **_: _ProgressBar(range(*limits))
        if name in ("tqdm", "tqdm_notebook", "track", "progressbar", "progress_bar"):
            return _ProgressBar
        if self.__name__.lower() == "tkinter" and name in ("Tk", "Canvas"):
            return Window if name == "Tk" else Canvas
        return self if self.__name__ == "tqdm" and name in ("auto", "notebook", "autonotebook") else Inert()


def is_never_loaded(module: str) -> bool:
    return module.partition(".")[0] in _NEVER_LOADED


class StandIns:
    """An importer. `missing` names the packages that it has been asked to play because they are not installed."""

    def __init__(self) -> None:
        self.missing: list[str] = []

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        plays = is_never_loaded(name) or any(f"{name}.".startswith(f"{x}.") for x in self.missing)
        plays &= not NOTEBOOK_PREFIX.match(name)
        return ModuleSpec(name, self, is_package=True) if plays else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return _StandIn(spec.name)

    def exec_module(self, _: ModuleType) -> None:
        """There is nothing to run."""


def export(plotting: ModuleType, names: Set[str]) -> None:
    """What `import *` takes from a stand-in: these names. From `pylab`, those of NumPy must work."""
    for source in (np, np.linalg, np.random) if plotting.__name__.endswith("pylab") else ():
        vars(plotting).update({name: getattr(source, name) for name in names & {*source.__all__}})
    vars(plotting).update(__all__=sorted(names - {"np", "numpy"}))


def _widening(assign: Callable[..., None]) -> Callable[..., None]:
    def widened(indexer: Any, key: object, value: object) -> None:
        try:
            assign(indexer, key, value)
        except TypeError:
            for name in indexer.obj.select_dtypes(int) if indexer.obj.ndim == 2 else ():
                indexer.obj[name] = indexer.obj[name].astype(float)
            assign(indexer, key, value)

    return widened


@cache
def restore_old_pandas(pandas: ModuleType) -> None:
    """Tables in data frames were long grown with `append` and read with `ix`, and a column of 0s took fractions."""

    def append(frame: Any, rows: Any, ignore_index: bool = False, **_: object) -> Any:
        added = rows if isinstance(rows, pandas.DataFrame) else pandas.DataFrame([rows])
        added = added.astype({name: float for name in added if name in frame and frame[name].dtype == float})
        return pandas.concat([frame, added], ignore_index=ignore_index)

    pandas.DataFrame.append, pandas.DataFrame.ix = append, property(lambda frame: frame.loc)
    for name in ("loc", "iloc", "at", "iat"):
        kind: Any = type(getattr(pandas.DataFrame(), name))
        kind.__setitem__ = _widening(kind.__setitem__)


def restore_oldest_pandas(pandas: ModuleType) -> None:
    """Before version 1, `argmax` gave a label and not a position."""

    def set_value(frame: Any, row: object, column: object, value: object) -> None:
        frame.at[row, column] = value

    pandas.Series.argmax = lambda series, *_, **__: series.index[series.to_numpy().argmax()]
    pandas.DataFrame.set_value = set_value


def seed_everything(seed: int) -> None:
    """Also the generators that are made with no seed, as Gymnasium's are, so that a verdict can be repeated."""
    seed_globals(seed % 2**32)
    vars(np.random.bit_generator).update(randbits=random.Random(seed).getrandbits)


def never_wait() -> None:
    """For the rest of the process. A question gets the answer of the Enter key, though not for ever."""
    answers = iter([""] * _MOST_QUESTIONS)
    vars(time).update(sleep=lambda _: None, clock=time.perf_counter)
    vars(tracemalloc).update(start=lambda *_: None)  # it would trace our own work too, ten times as slowly
    vars(os).update(system=lambda _: 0)
    vars(builtins).update(input=lambda *_: next(answers), breakpoint=Inert(), display=Inert())
    vars(builtins).update(get_ipython=Inert(), xrange=range, raw_input=input)
    vars(np).update(_RETIRED_IN_NUMPY)
    # Before NumPy 2, `from numpy import *` left `max` and `round` alone.
    vars(np).update(__all__=[x for x in np.__all__ if not hasattr(builtins, x) or x in ("all", "any", "divmod", "sum")])
    vars(typing).setdefault("override", lambda method: method)  # of Python 3.12
    sample = random.sample  # it took a set or a dict's keys before Python 3.11
    vars(random).update(sample=lambda among, *a, **k: sample([*among] if isinstance(among, Set) else among, *a, **k))
