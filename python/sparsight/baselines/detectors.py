"""The classical detectors by name."""

from sparsight.baselines.contrast import Lcm, Mpcm, TopHat
from sparsight.baselines.mslstipt import Mslstipt
from sparsight.baselines.patches import Ipi, Pstnn
from sparsight.baselines.scoring import ScoreMethod
from sparsight.baselines.temporal import Stlcf, Tcf

DETECTORS: dict[str, ScoreMethod] = {
    "tophat": TopHat(),
    "lcm": Lcm(),
    "mpcm": Mpcm(),
    "ipi": Ipi(),
    "pstnn": Pstnn(),
    "tcf": Tcf(),
    "stlcf": Stlcf(),
    "mslstipt": Mslstipt(),
}
