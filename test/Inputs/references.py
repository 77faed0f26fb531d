"""What the NUMPY comments of the tests may use."""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

erf = np.vectorize(math.erf)
erfc = np.vectorize(math.erfc)


def softmax(values, axis=-1):
    powers = np.exp(values - values.max(axis, keepdims=True))
    return powers / powers.sum(axis, keepdims=True)


def windows(image, axes, shape, stride=1, dilation=1):
    """Each window's position stays on `axes`, and its elements go on new last axes."""
    view = sliding_window_view(image, [(size - 1) * dilation + 1 for size in shape], axes)
    positions = [slice(None, None, stride if axis in axes else 1) for axis in range(image.ndim)]
    return view[(*positions, *[slice(None, None, dilation)] * len(axes))]


def put(array, where, values):
    """A copy of the array with some elements replaced."""
    array = array.copy()
    array[where] = values
    return array


def unsigned(array):
    return array.view(f"u{array.itemsize}")
