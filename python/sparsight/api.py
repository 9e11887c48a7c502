"""The public names. The package hands them out on first use."""

from sparsight.batches import batch
from sparsight.detection.job import detect, detect_to_folder
from sparsight.detection.options import DetectOptions
from sparsight.detection.pipeline import detect_stream
from sparsight.detection.results import Detection, DetectionResult, FrameDetections
from sparsight.errors import InputError
from sparsight.evaluation.compare import Comparison, compare
from sparsight.evaluation.folder import evaluate
from sparsight.evaluation.masks import MaskScores, score_masks
from sparsight.evaluation.points import PointScores, score_points
from sparsight.evaluation.report import compare_to_folder
from sparsight.evaluation.targets import TargetScorer, TargetScores
from sparsight.io.frames import open_frames
from sparsight.io.source import Frame
from sparsight.registration.camera import Pose
from sparsight.registration.geometry import warp
from sparsight.registration.stream import register
from sparsight.rpca import RpcaResult, matrix_rpca, tensor_rpca
from sparsight.run import RunRecord
from sparsight.segmentation.job import segment, segment_to_folder
from sparsight.segmentation.model import BackgroundModel
from sparsight.segmentation.objects import ForegroundObject, track_objects
from sparsight.segmentation.options import SegmentOptions
from sparsight.segmentation.pipeline import fit_background, segment_stream
from sparsight.segmentation.results import FrameSegmentation, SegmentationResult
from sparsight.segmentation.subtractor import BackgroundSubtractor
from sparsight.segmentation.superpixels import SuperpixelTree, slic, superpixel_tree
from sparsight.tensor import (
    inverse_tube_transform,
    partial_tubal_nuclear_norm,
    psvt,
    t_product,
    t_svd,
    t_transpose,
    tube_transform,
)
from sparsight.tracking.answers import Answers, Crossing, Event, Total
from sparsight.tracking.folder import count
from sparsight.tracking.query import Query
from sparsight.tracking.tracks import Track
from sparsight.tree import tree_prox
from sparsight.version import __version__, build_info

__all__ = [
    "Answers",
    "BackgroundModel",
    "BackgroundSubtractor",
    "Comparison",
    "Crossing",
    "DetectOptions",
    "Detection",
    "DetectionResult",
    "Event",
    "ForegroundObject",
    "Frame",
    "FrameDetections",
    "FrameSegmentation",
    "InputError",
    "MaskScores",
    "PointScores",
    "Pose",
    "Query",
    "RpcaResult",
    "RunRecord",
    "SegmentOptions",
    "SegmentationResult",
    "SuperpixelTree",
    "TargetScorer",
    "TargetScores",
    "Total",
    "Track",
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
    "fit_background",
    "inverse_tube_transform",
    "matrix_rpca",
    "open_frames",
    "partial_tubal_nuclear_norm",
    "psvt",
    "register",
    "score_masks",
    "score_points",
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
]
