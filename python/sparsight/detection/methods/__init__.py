"""The classical detectors, for comparison. docs/compare.md defines each."""

from sparsight.detection.methods.base import ScoreMethod
from sparsight.detection.methods.contrast import Lcm, Mpcm, TopHat
from sparsight.detection.methods.mslstipt import Mslstipt
from sparsight.detection.methods.patches import Ipi, Pstnn
from sparsight.detection.methods.temporal import Stlcf, Tcf

METHODS: dict[str, ScoreMethod] = {
    "tophat": TopHat(),
    "lcm": Lcm(),
    "mpcm": Mpcm(),
    "ipi": Ipi(),
    "pstnn": Pstnn(),
    "tcf": Tcf(),
    "stlcf": Stlcf(),
    "mslstipt": Mslstipt(),
}
