"""Plain NumPy versions of the methods, in float64: the oracles of the tests and the baselines of the benchmarks."""
