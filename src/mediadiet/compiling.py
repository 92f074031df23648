"""The one way that kernels are compiled. Only modules of kernels import this, since Numba is slow to load."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba.extending

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    """Compile a function of arrays on first use. It is cached on disk and releases the GIL."""
    return cast(F, numba.njit(cache=True, nogil=True, error_model="numpy")(function))


def vector_kernel(function: F) -> F:
    """Like `kernel`, but sums may be reordered, which lets the processor's vector units do them."""
    fast = {"reassoc", "contract", "nsz", "arcp"}
    return cast(F, numba.njit(cache=True, nogil=True, error_model="numpy", fastmath=fast)(function))


def intrinsic(function: Callable[..., Any]) -> Any:
    """Declare an operation for kernels that is written directly in LLVM's language."""
    return numba.extending.intrinsic(function)
