"""The public names. The package hands them out on first use."""

from sparsight.detection.job import detect, detect_to_folder
from sparsight.detection.options import DetectOptions
from sparsight.detection.pipeline import detect_stream
from sparsight.detection.results import Detection, DetectionResult, FrameDetections
from sparsight.errors import InputError
from sparsight.evaluation.folder import evaluate
from sparsight.evaluation.points import PointScores, score_points
from sparsight.io.frames import open_frames
from sparsight.io.source import Frame
from sparsight.registration.camera import Pose
from sparsight.registration.geometry import warp
from sparsight.registration.stream import register
from sparsight.rpca import RpcaResult, matrix_rpca, tensor_rpca
from sparsight.run import RunRecord
from sparsight.tensor import (
    inverse_tube_transform,
    partial_tubal_nuclear_norm,
    psvt,
    t_product,
    t_svd,
    t_transpose,
    tube_transform,
)
from sparsight.version import __version__, build_info

__all__ = [
    "DetectOptions",
    "Detection",
    "DetectionResult",
    "Frame",
    "FrameDetections",
    "InputError",
    "PointScores",
    "Pose",
    "RpcaResult",
    "RunRecord",
    "__version__",
    "build_info",
    "detect",
    "detect_stream",
    "detect_to_folder",
    "evaluate",
    "inverse_tube_transform",
    "matrix_rpca",
    "open_frames",
    "partial_tubal_nuclear_norm",
    "psvt",
    "register",
    "score_points",
    "t_product",
    "t_svd",
    "t_transpose",
    "tensor_rpca",
    "tube_transform",
    "warp",
]
