"""The public names. The package hands them out on first use."""

from sparsight.api.detecting import detect, detect_stream, detect_to_folder, find_candidates, link, register
from sparsight.api.detector import LiveDetector
from sparsight.api.folders import batch, count
from sparsight.api.segmenting import fit_background, segment, segment_stream, segment_to_folder, track_objects
from sparsight.api.subtractor import BackgroundSubtractor
from sparsight.api.watching import watch
from sparsight.base.errors import InputError
from sparsight.base.frame import Frame
from sparsight.base.version import __version__, build_info
from sparsight.counting.answers import Answers, Total
from sparsight.counting.crossings import Crossing
from sparsight.counting.dwell import Dwell
from sparsight.counting.events import Event
from sparsight.counting.query import Query
from sparsight.counting.tracks import Track
from sparsight.detection.options import DetectOptions
from sparsight.detection.results import Detection, FrameDetections, SetAside
from sparsight.evaluation.comparison import Comparison
from sparsight.evaluation.evaluate import evaluate
from sparsight.evaluation.identities import TrackScores, score_tracks
from sparsight.evaluation.masks import MaskScores, score_masks
from sparsight.evaluation.points import PointScores, score_points
from sparsight.evaluation.targets import TargetScorer, TargetScores
from sparsight.io.frames import open_frames
from sparsight.io.record import RunRecord
from sparsight.motion.estimator import Pose
from sparsight.motion.geometry import warp
from sparsight.numerics.rpca import RpcaResult, matrix_rpca, tensor_rpca
from sparsight.numerics.superpixels import SuperpixelTree, slic, superpixel_tree
from sparsight.numerics.tensor import (
    inverse_tube_transform,
    partial_tubal_nuclear_norm,
    psvt,
    t_product,
    t_svd,
    t_transpose,
    tube_transform,
)
from sparsight.numerics.tree import tree_prox
from sparsight.review.candidates import Candidates
from sparsight.review.results import DetectionResult, FolderResult, SegmentationResult
from sparsight.runs.compare import compare, compare_to_folder
from sparsight.runs.stream import ResultStream
from sparsight.segmentation.model import BackgroundModel
from sparsight.segmentation.options import SegmentOptions
from sparsight.segmentation.results import ForegroundObject, FrameSegmentation

__all__ = [
    "Answers",
    "BackgroundModel",
    "BackgroundSubtractor",
    "Candidates",
    "Comparison",
    "Crossing",
    "DetectOptions",
    "Detection",
    "DetectionResult",
    "Dwell",
    "Event",
    "FolderResult",
    "ForegroundObject",
    "Frame",
    "FrameDetections",
    "FrameSegmentation",
    "InputError",
    "LiveDetector",
    "MaskScores",
    "PointScores",
    "Pose",
    "Query",
    "ResultStream",
    "RpcaResult",
    "RunRecord",
    "SegmentOptions",
    "SegmentationResult",
    "SetAside",
    "SuperpixelTree",
    "TargetScorer",
    "TargetScores",
    "Total",
    "Track",
    "TrackScores",
    "__version__",
    "batch",
    "build_info",
    "compare",
    "compare_to_folder",
    "count",
    "detect",
    "detect_stream",
    "detect_to_folder",
    "evaluate",
    "find_candidates",
    "fit_background",
    "inverse_tube_transform",
    "link",
    "matrix_rpca",
    "open_frames",
    "partial_tubal_nuclear_norm",
    "psvt",
    "register",
    "score_masks",
    "score_points",
    "score_tracks",
    "segment",
    "segment_stream",
    "segment_to_folder",
    "slic",
    "superpixel_tree",
    "t_product",
    "t_svd",
    "t_transpose",
    "tensor_rpca",
    "track_objects",
    "tree_prox",
    "tube_transform",
    "warp",
    "watch",
]
