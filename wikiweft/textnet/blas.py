"""Keeps BLAS to one thread: waking more costs more than a word network's small matrices do."""

from contextlib import AbstractContextManager
from functools import cache
from importlib import import_module

from threadpoolctl import ThreadpoolController


def one_blas_thread() -> AbstractContextManager[object]:
    return _libraries().limit(limits=1)


@cache
def _libraries() -> ThreadpoolController:
    import_module("scipy.linalg")  # SciPy has a BLAS of its own, found only once it is loaded.
    return ThreadpoolController().select(user_api="blas")
