"""Type aliases that every layer shares."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Floats = NDArray[np.floating[Any]]
Indices = NDArray[np.integer[Any]]

Progress = Callable[[int, int], object]
"""Called with the steps done and their total. Whatever it raises stops the job."""
