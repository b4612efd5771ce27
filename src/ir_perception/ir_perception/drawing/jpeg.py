"""Overlays as JPEG, for a thin radio link."""

from collections import deque

import cv2

from ir_perception.arrays import Array

WORST, BEST = 25, 85  # quality; below that, labels cannot be read
LEAST_RATE = 5.0  # pictures a second, down to which quality is kept at the cost of rate


class JpegStream:
    """No second holds more than `bitrate` bits. Times are in seconds, from any steady clock."""

    def __init__(self, bitrate: float, rate: float) -> None:
        self._allowance = 0.95 * bitrate / 8  # bytes; the rest is for headers
        self._share = 0.95 * self._allowance / min(rate, LEAST_RATE)
        self._quality, self._scale = 50.0, 1.0
        self._sent: deque[tuple[float, int]] = deque()
        self._size = 0

    def ready(self, now: float) -> bool:
        """Whether a picture like the last would be sent. If not, it need not be drawn."""
        rested = not self._sent or now - self._sent[-1][0] >= 0.8 * self._size / self._allowance
        return rested and self._room(now) >= min(self._size, self._allowance)

    def encode(self, picture: Array, now: float) -> Array | None:
        """The bytes to send, or None if they do not fit in this second."""
        if self._scale < 1:
            picture = cv2.resize(picture, None, fx=self._scale, fy=self._scale, interpolation=cv2.INTER_AREA)
        options = [cv2.IMWRITE_JPEG_QUALITY, round(self._quality), cv2.IMWRITE_JPEG_OPTIMIZE, 1]
        data = cv2.imencode(".jpg", picture, options)[1].ravel()
        self._size = data.size
        if self._quality == WORST and data.size > self._allowance / 2:
            self._scale = max(0.75 * self._scale, 0.1)
        elif self._quality > 2 * WORST:
            self._scale = min(self._scale / 0.75, 1.0)
        self._quality = min(max(self._quality * (self._share / data.size) ** 0.7, WORST), BEST)
        if data.size > self._room(now):
            return None
        self._sent.append((now, data.size))
        return data

    def _room(self, now: float) -> float:
        while self._sent and self._sent[0][0] <= now - 1:
            self._sent.popleft()
        return self._allowance - sum(size for _, size in self._sent)
