"""What a count of misses proves about the true miss rate."""

from math import exp, lgamma, log, log1p

_ALPHA = 0.05
_BISECTIONS = 50


def miss_upper_bound(misses: int, trials: int) -> float:
    """The exact one-sided (Clopper-Pearson) upper bound at 95% confidence."""
    if not 0 <= misses <= trials:
        raise ValueError("misses must be between zero and the number of trials")
    low, high = 0.0, 1.0
    for _ in range(_BISECTIONS):
        rate = (low + high) / 2
        if _chance_of_at_most(misses, trials, rate) > _ALPHA:
            low = rate
        else:
            high = rate
    return high


def _chance_of_at_most(misses: int, trials: int, rate: float) -> float:
    def log_ways(k: int) -> float:
        return lgamma(trials + 1) - lgamma(k + 1) - lgamma(trials - k + 1)

    return sum(exp(log_ways(k) + k * log(rate) + (trials - k) * log1p(-rate)) for k in range(misses + 1))
