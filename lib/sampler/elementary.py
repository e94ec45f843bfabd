"""exp and log that the compiler can vectorise, good to about 1e-12.

Most of the sampler's time goes on these two functions over a grid. The C library's versions are
opaque calls, which numba makes one element at a time.
"""

import math

import numpy as np

from lib.jit import bare_kernel

NORMAL_PEAK = 1 / float(np.sqrt(2 * np.pi))
_LOG_2 = float(np.log(2))
_ROOT_HALF_BITS = int(np.float64(np.sqrt(0.5)).view(np.int64))
# Products of two results stay clear of subnormal numbers, which are slow, and of overflow.
_LARGEST_EXPONENT = 300.0


@bare_kernel
def exp(x: float) -> float:
    """eˣ, with x held within ±300: write x = n log 2 + r, and sum the series in r."""
    x = -_LARGEST_EXPONENT if x < -_LARGEST_EXPONENT else x
    x = _LARGEST_EXPONENT if x > _LARGEST_EXPONENT else x
    n = np.rint(x / _LOG_2)
    r = x - n * _LOG_2
    high = 1 / 720 + r * (1 / 5040 + r * (1 / 40320 + r * (1 / 362880 + r / 3628800)))
    series = 1 + r * (1 + r * (1 / 2 + r * (1 / 6 + r * (1 / 24 + r * (1 / 120 + r * high)))))
    return series * np.int64((np.int64(np.int32(n)) + 1023) << 52).view(np.float64)


@bare_kernel
def log(x: float) -> float:
    """log x for x > 0: write x = 2ⁿm with m near 1, and sum the series of artanh."""
    bits = np.float64(x).view(np.int64)
    n = (bits - _ROOT_HALF_BITS) >> 52
    m = np.int64(bits - (n << 52)).view(np.float64)
    s = (m - 1) / (m + 1)
    q = s * s
    series = 1 + q * (1 / 3 + q * (1 / 5 + q * (1 / 7 + q * (1 / 9 + q * (1 / 11 + q / 13)))))
    return np.int32(n) * _LOG_2 + 2 * s * series


_B0, _B1, _B2, _B3, _B4, _B5, _B6 = (np.float32(_LOG_2**k / math.factorial(k)) for k in range(7))
_HALF_LOG_2_E, _LOWEST_POWER = np.float32(-0.5 / _LOG_2), np.float32(-90)


@bare_kernel
def bell(z: np.float32) -> np.float32:
    """exp(−z²/2) in single precision, which is three times as fast. It stops falling at 1e-27."""
    power = _HALF_LOG_2_E * z * z
    power = _LOWEST_POWER if power < _LOWEST_POWER else power
    n = np.rint(power)
    r = power - n
    series = _B0 + r * (_B1 + r * (_B2 + r * (_B3 + r * (_B4 + r * (_B5 + r * _B6)))))
    return series * np.int32((np.int32(n) + 127) << 23).view(np.float32)
