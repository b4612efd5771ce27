"""A wide rig from above. Its cameras are fused in space, where aligned ones are fused in a picture."""

from collections.abc import Sequence

import cv2
import numpy as np

from ir_perception.arrays import Array
from ir_perception.drawing import pen
from ir_perception.drawing.trails import Trails
from ir_perception.geometry import Pose, Rig
from ir_perception.geometry.pose import OPTICAL_TO_BODY
from ir_perception.targets import Target

RANGES = [step * 10**power for power in range(6) for step in (1, 1.5, 2, 3, 5, 7.5)]  # m, to the outer ring


def draw_plan(area: Array, targets: Sequence[Target], trails: Trails, rig: Rig, stamp_ns: int) -> None:
    """Forward is up, and the rig is in the middle, or at the bottom while all targets are ahead of it."""
    output = rig.output(stamp_ns)
    level = (OPTICAL_TO_BODY if output.optical else np.eye(3))[[1, 0]] * -1  # to (right, down)
    cameras = {
        name: (Pose(output.rotation, output.translation) @ pose).translation
        for name in rig.config.cameras
        if (pose := rig.pose(name))
    }
    middle = np.mean(list(cameras.values()) or [np.zeros(3)], 0)
    located = [target for target in targets if target.position]
    spots = (np.array([target.position for target in located]).reshape(-1, 3) - middle) @ level.T
    farthest = np.hypot(*spots.T).max(initial=0) or 90
    reach = next((each for each in RANGES if each > 1.05 * farthest), RANGES[-1])
    rows, columns = area.shape[:2]
    ahead = bool((-spots[:, 1] > 1.5 * np.abs(spots[:, 0])).all())
    origin, radius = np.array([columns / 2, rows - 14 if ahead else rows / 2]), rows - 34 if ahead else rows / 2 - 8

    def place(points: Array) -> Array:
        return (points - middle) @ level.T * (radius / reach) + origin

    cv2.rectangle(area, (0, 0), (columns, rows), pen.PANEL, cv2.FILLED)
    for share in (0.5, 1):
        cv2.circle(area, _whole(origin), round(share * radius), pen.LINE, 1, cv2.LINE_AA)
        pen.write(area, f"{share * reach:g} m", origin[0] + 30, origin[1] - share * radius - 10, 10, pen.FAINT)
    dots = [_whole(place(np.array(target.position))) for target in located]
    for number, target in enumerate(located):
        position, colour = np.array(target.position), pen.colour_of(target)
        for view in target.views if target.votes else ():
            if view.camera in cameras:
                pen.path(area, place(np.array([cameras[view.camera], position])), pen.LINE)
        pen.path(area, place(trails.in_space(target, stamp_ns)), colour)
        (x, y), others = dots[number], dots[:number] + dots[number + 1 :]
        cv2.circle(area, (x, y), 3, colour, cv2.FILLED, cv2.LINE_AA)
        if not any(abs(x - a) < 30 and abs(y - b) < 12 for a, b in others):  # in a crowd, the colour has to do
            pen.write(area, pen.name_of(target), x + 6, y - 6, 11, colour)
    for camera in cameras.values():
        cv2.circle(area, _whole(place(camera)), 2, pen.INK, cv2.FILLED, cv2.LINE_AA)
    pen.tag(area, "from above", 0, rows - 19, 12)


def _whole(point: Array) -> tuple[int, int]:
    x, y = point.clip(-1e5, 1e5).round().astype(int).tolist()
    return x, y
