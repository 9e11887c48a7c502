"""The Seq. 1 column of the LSTT paper's Tables 3 to 6 beside ours, and the sweeps of its Section 3.4."""

import harness

# isort: split
import argparse

import sparsight
from sparsight.evaluation.formats import number

# SCRG, BSF, Pd, Fa, and seconds a frame in MATLAB on a Core i9-12900HX.
PRINTED = {
    "tophat": (3.1722, 1.4159, 0.9870, 1.1e-3, 0.0011),
    "lcm": (0.8625, 0.7393, 1, 0.1416, 0.2991),
    "mpcm": (0.9822, 1.6467, 0.1347, 3.6491e-4, 0.3835),
    "pstnn": (3.0950, 1.3728, 0.9819, 3.1e-3, 2.3401),
    "tcf": (3.9102, 1.6802, 0.9326, 3.2e-3, 0.0176),
    "stlcf": (28.8466, 12.2893, 0.9352, 1.1535e-4, 0.0212),
    "mslstipt": (18.0443, 6.9453, 0.9948, 5.6450e-5, 4.1905),
    "paper": (float("inf"), float("inf"), 1, 6.1668e-6, 0.9466),
}
VARIANTS = "pstnn:prior=false:reweight=false", "mslstipt:form=2"
SWEEPS = {"window": (30, 50, 100, 150), "band": (3, 5, 10, 30), "weight": (0.25, 0.5, 1, 2)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--slow-every", type=int, default=1, help="score only every Nth frame of mslstipt")
    slow_every, hui = parser.parse_args().slow_every, harness.data_folder() / "infrared/hui"

    def row(method: str) -> list[str]:
        every, name = slow_every if method.startswith("mslstipt") else 1, method.split(":")[0]
        ours = sparsight.compare(hui / "hui06_0000", [method], every=every, threads=1).trials[0].measures
        values = [ours[key] for key in ("scrg", "bsf", "shooting_pd", "shooting_fa", "ms_per_frame")]
        printed = (*PRINTED[name][:4], 1e3 * PRINTED[name][4])
        return [method, *(f"{number(a)} / {number(b)}" for a, b in zip(values, printed, strict=True))]

    harness.print_table(
        ["Ours / printed", "SCRG", "BSF", "Pd", "Fa", "ms a frame (theirs on another machine)"],
        map(row, [*PRINTED, *VARIANTS]),
    )

    def sweep_row(setting: str) -> list[str]:
        trials = (
            sparsight.compare(hui / clip, [f"paper:{setting}"], threads=1).trials[0]
            for clip in ("hui17_0000", "hui13_0000")
        )
        return [
            setting,
            *(number(trial.measures[key]) for trial in trials for key in ("shooting_pd", "shooting_fa", "pd_at_1e5")),
        ]

    header = [f"{clip} {name}" for clip in ("hui17", "hui13") for name in ("Pd", "Fa", "Pd at Fa 1e-5")]
    harness.print_table(
        ["Setting", *header], (sweep_row(f"{name}={value}") for name in SWEEPS for value in SWEEPS[name])
    )


if __name__ == "__main__":
    main()
