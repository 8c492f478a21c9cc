"""How many threads to use."""

from threadpoolctl import threadpool_info


def usable_cores() -> int:
    """The cores that this process may use, after affinity, quotas and BLAS's thread settings."""
    import numpy  # noqa: F401 (loads the BLAS that is asked about)
    from joblib import cpu_count

    blas = [pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"]
    return int(min([cpu_count(), *blas]))
