"""The logistic function, which turns log odds into a chance."""

from typing import Any

import numpy as np


def logistic(log_odds: Any) -> Any:
    """Written with tanh, which cannot overflow."""
    return (1 + np.tanh(log_odds / 2)) / 2
