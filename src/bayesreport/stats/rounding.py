"""Values that were rounded when they were written to a file."""

import numpy as np

from bayesreport.stats.arrays import Floats


def last_place(values: Floats, digits: int) -> Floats:
    """The size of one unit in the last stored digit."""
    with np.errstate(all="ignore"):
        unit: Floats = 10.0 ** (np.floor(np.log10(np.abs(values))) - digits + 1)
    return np.nan_to_num(unit, posinf=0)


def stored_digits(values: Floats) -> int:
    """The significant digits to which values were written. Single precision counts as seven."""
    sample = values[np.isfinite(values)].ravel()[:200]
    if (sample.astype(np.float32) == sample).all():
        return 7
    same = (d for d in range(2, 16) if all(float(f"{x:.{d}g}") == x for x in sample.tolist()))
    return next(same, 16)


def shaken(values: Floats, digits: int, rng: np.random.Generator) -> Floats:
    """Each value moved as far as rounding could have moved it."""
    return np.asarray(values + last_place(values, digits) * rng.choice([-0.5, 0.5], values.shape))


def allowance(ours: Floats, theirs: Floats, digits: int, relative: float) -> Floats:
    """How far rounding could part a recomputed value from a stored one.

    `ours` holds the value at the draws as they were stored, and then at shaken copies of them.
    """
    noise = np.nan_to_num(np.abs(ours[1:] - ours[0]), posinf=0).max(axis=0)
    rounding = last_place(theirs, stored_digits(theirs) if digits > 15 else digits)
    return np.asarray(4 * (noise + np.median(noise, axis=0)) + rounding + relative * np.abs(theirs))
