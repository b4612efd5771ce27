"""Notices a camera that no longer points where the calibration says.

Its blobs then find no partners, yet keep a steady distance from the other cameras' epipolar lines. Insects do not.
"""

import numpy as np

from ir_perception.arrays import Array
from ir_perception.fusion.wide.sightings import of_groups
from ir_perception.fusion.wide.survey import AHEAD, Survey
from ir_perception.geometry.triangulation import epipolar_miss

LOOKS = 6  # before a blob's velocity is good enough
LARGEST = 300.0  # px of a knock
STEADY = 6.0  # px/s that the distance may change by, and a tenth of the blob's speed
NOTICED, LONGEST = 0.1, 3.0  # seconds of evidence
RECOVERY, FADING = 5.0, 0.05  # how fast evidence goes while the camera agrees, and while nothing is in view


class Knocks:
    def __init__(self, cameras: int) -> None:
        self.misaligned, self._evidence = np.zeros(cameras, bool), np.zeros(cameras)

    def update(self, survey: Survey, groups: Array, watched: Array, elapsed: float) -> Array:
        """Says which groups are a misaligned camera's copy of what the others agree on.

        `watched` says for each group whether a camera outside it has its place in view.
        """
        seen, member, speed = survey.seen, groups >= 0, np.hypot(*survey.recalled.velocity.T)
        lasting = seen.clear & (survey.recalled.looks >= LOOKS) & ((speed > STEADY) | (seen.size > 3))  # no stuck pixel
        several, lasts = member.sum(1) > 1, of_groups(lasting, groups, False)
        lone = lasts & (watched & ~several)[:, None]
        agreeing = of_groups(seen.clear, groups[several], False).sum(0)
        explained, copies = np.zeros(len(agreeing)), np.zeros(len(groups), bool)
        for k in np.flatnonzero(lone.sum(0) > agreeing):
            orphans, matches = groups[lone[:, k], k], np.zeros((lone[:, k].sum(), len(groups)), bool)
            for other in np.flatnonzero(lasts[~member[:, k]].any(0)):
                among, baseline = lasts[:, other] & ~member[:, k], survey.origins[other] - survey.origins[k]
                now, then = (
                    survey.focal[orphans, None] * epipolar_miss(rays[orphans], rays[groups[among, other]], baseline)
                    for rays in (survey.rays, survey.later)
                )
                steady = np.abs(then - now) / AHEAD < STEADY + 0.1 * speed[orphans, None]
                matches[:, among] |= steady & (np.abs(now) < LARGEST)
            explained[k] = matches.any(1).sum() * (matches.any(1).mean() > 0.6)
            copies[lone[:, k]] = self.misaligned[k] & matches[:, several].any(1)
        rate = np.where(explained > agreeing, 1, np.where(agreeing > 0, -RECOVERY, -FADING))
        self._evidence = (self._evidence + rate * min(elapsed, NOTICED / 2)).clip(0, LONGEST)
        self.misaligned = np.where(self.misaligned, self._evidence > 0, self._evidence >= NOTICED)
        return copies
