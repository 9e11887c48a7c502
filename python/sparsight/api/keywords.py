"""The jobs' keywords, for type checkers. The classes of options hold their defaults, and a test holds the two alike."""

from collections.abc import Mapping
from typing import Any, TypedDict

from sparsight.counting.query import QueryKeywords


class RunKeywords(TypedDict, total=False):
    preset: str
    parameters: Mapping[str, Any] | None
    threads: int | None
    memory: float
    fps: float | None
    start: float | str | None
    end: float | str | None
    salvage: bool
    bgr: bool


class LinkKeywords(TypedDict, total=False):
    sensitivity: float
    max_speed: float | None


class _SpotKeywords(TypedDict, total=False):
    polarity: str
    motion: str
    span: int
    fixed_pattern: bool
    stripes: bool
    imprints: bool
    large_spots: bool
    displaced: bool


class LiveDetectKeywords(_SpotKeywords, LinkKeywords):
    pass


class CandidateKeywords(RunKeywords, _SpotKeywords, total=False):
    sift_every: int
    window: int
    band: int
    tensor: bool
    time_sums: bool


class DetectKeywords(CandidateKeywords, LinkKeywords, total=False):
    method: str
    decision: str
    threshold: float
    weight: float


class _SharedByFitAndMask(TypedDict, total=False):
    sensitivity: float
    motion: str
    rank: int
    depth: int
    norm: str
    relight: bool
    ghosts: bool
    clutter: bool


class SubtractorKeywords(_SharedByFitAndMask, total=False):
    shadows: bool
    outline: bool
    tidy: bool


class FitKeywords(RunKeywords, _SharedByFitAndMask, total=False):
    fit: str
    first_guess: str
    refine_motion: bool


class SegmentKeywords(FitKeywords, SubtractorKeywords, total=False):
    method: str
    span: int
    carry: bool
    max_speed: float | None


class CountKeywords(QueryKeywords, total=False):
    report: bool
    clips: bool
    mot: bool
    video: bool
    title: str | None


class _FolderKeywords(CountKeywords, total=False):
    masks: bool
    overwrite: bool
    resume: bool
    part: int


class DetectFolderKeywords(DetectKeywords, _FolderKeywords, total=False):
    scores: bool


class SegmentFolderKeywords(SegmentKeywords, _FolderKeywords, total=False):
    objects: bool
    background: bool


class WatchKeywords(_SpotKeywords, SubtractorKeywords, QueryKeywords, total=False):
    max_speed: float | None
    fps: float | None
    clips: bool
    keep: float | None
    overwrite: bool
    resume: bool


class BatchKeywords(DetectFolderKeywords, SegmentFolderKeywords):
    pass
