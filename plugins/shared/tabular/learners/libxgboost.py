"""XGBoost's C interface. Importing its Python package also imports scikit-learn, SciPy and pandas, which takes as
long as ten few-shot fits in every worker of every call.
"""

import ctypes
import json
import runpy
import weakref
from collections.abc import Mapping
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal

import numpy as np

PREDICTIONS = {"probabilities": 0, "contributions": 2}


@cache
def _library() -> ctypes.CDLL:
    package = find_spec("xgboost")
    if package is None or package.origin is None:
        raise ModuleNotFoundError("XGBoost is not installed: pip install xgboost")
    library = ctypes.CDLL(runpy.run_path(str(Path(package.origin).with_name("libpath.py")))["find_lib_path"]()[0])
    library.XGBGetLastError.restype = ctypes.c_char_p
    return library


def _call(function: str, *arguments: Any) -> None:
    if getattr(_library(), function)(*arguments):
        raise ValueError(_library().XGBGetLastError().decode().partition("\nStack trace")[0])


def _interface(array: np.ndarray) -> bytes:
    return json.dumps(array.__array_interface__).encode()


class Matrix:
    """A copy of (rows, features) `x`, and of their classes `y`. It keeps the bins of the first fit to it."""

    def __init__(self, x: np.ndarray, y: np.ndarray | None = None) -> None:
        self.handle, x = ctypes.c_void_p(), np.ascontiguousarray(x, dtype=np.float32)
        _call("XGDMatrixCreateFromDense", _interface(x), b'{"missing": NaN, "nthread": 1}', ctypes.byref(self.handle))
        weakref.finalize(self, _library().XGDMatrixFree, self.handle)
        if y is not None:
            y = np.ascontiguousarray(y, dtype=np.float32)
            _call("XGDMatrixSetInfoFromInterface", self.handle, b"label", _interface(y))


class Booster:
    """The model that `xgboost.train` gives, on one thread."""

    def __init__(self, matrix: Matrix, parameters: Mapping[str, Any], rounds: int) -> None:
        self._create(matrix.handle)
        self._set({**parameters, "nthread": 1})
        for step in range(rounds):
            _call("XGBoosterUpdateOneIter", self.handle, step, matrix.handle)

    def __getstate__(self) -> bytes:
        return self.serialised()

    def __setstate__(self, model: bytes) -> None:
        self._create()
        _call("XGBoosterLoadModelFromBuffer", self.handle, model, ctypes.c_uint64(len(model)))
        self._set({"nthread": 1})

    def predict(self, x: np.ndarray, what: Literal["probabilities", "contributions"]) -> np.ndarray:
        """(rows, outputs), or for contributions (rows, outputs, features + 1). Two classes have one output."""
        request = {"training": False, "iteration_begin": 0, "iteration_end": 0, "strict_shape": True}
        matrix, config = Matrix(x), json.dumps({"type": PREDICTIONS[what], **request}).encode()
        shape, axes, values = ctypes.POINTER(ctypes.c_uint64)(), ctypes.c_uint64(), ctypes.POINTER(ctypes.c_float)()
        results = map(ctypes.byref, (shape, axes, values))
        _call("XGBoosterPredictFromDMatrix", self.handle, matrix.handle, config, *results)
        return np.ctypeslib.as_array(values, tuple(shape[: axes.value])).copy()

    def serialised(self) -> bytes:
        """The model in the UBJSON format, which `xgboost.Booster` loads."""
        size, start = ctypes.c_uint64(), ctypes.c_void_p()
        _call("XGBoosterSaveModelToBuffer", self.handle, b'{"format": "ubj"}', ctypes.byref(size), ctypes.byref(start))
        return ctypes.string_at(start, size.value)

    def _create(self, *matrices: ctypes.c_void_p) -> None:
        self.handle, cached = ctypes.c_void_p(), (ctypes.c_void_p * len(matrices))(*matrices)
        _call("XGBoosterCreate", cached, ctypes.c_uint64(len(matrices)), ctypes.byref(self.handle))
        weakref.finalize(self, _library().XGBoosterFree, self.handle)

    def _set(self, parameters: Mapping[str, Any]) -> None:
        for name, value in parameters.items():
            _call("XGBoosterSetParam", self.handle, name.encode(), str(value).encode())
