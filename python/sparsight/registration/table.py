"""The rows of registration.csv."""

from sparsight.registration.camera import Pose

POSE_COLUMNS = ("frame", "method", "quality", *(f"h{row}{col}" for row in "123" for col in "123"))


def pose_row(frame: int, pose: Pose) -> list[object]:
    return [frame, pose.method, pose.quality, *(pose.to_ground / pose.to_ground[2, 2]).ravel().tolist()]
