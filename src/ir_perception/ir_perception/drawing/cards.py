"""The strip below the pictures: a card for each target, with its magnified insets."""

import math
from collections.abc import Mapping, Sequence

import cv2

from ir_perception.arrays import Array
from ir_perception.drawing import pen
from ir_perception.drawing.insets import crop_side, inset
from ir_perception.drawing.sights import Sight, Sights
from ir_perception.fusion.candidates import FUSED
from ir_perception.targets import Target

HEIGHT, GAP = 144, 4
INSET, PAD = 72, 6
MAX_INSETS = 4  # on one card


def draw_cards(strip: Array, targets: Sequence[Target], pictures: Mapping[str, Sight], sights: Sights) -> None:
    """The more targets, the smaller the cards: with every view, with the best one, or with that and the id only."""
    step = INSET + GAP
    every = max(min(len(pictures), MAX_INSETS), 3) * step + 2 * PAD
    for width, rows in ((every, 1), (step + 2 * PAD + 8, 1), (52, 2)):
        columns = strip.shape[1] // width
        if len(targets) <= rows * columns:
            break
    height, shown = HEIGHT // rows, len(targets) if len(targets) <= rows * columns else rows * columns - 1
    for number, target in enumerate(targets[: shown + 1]):
        row, column = divmod(number, columns)
        card = strip[row * height : (row + 1) * height - GAP, column * width : (column + 1) * width - GAP]
        cv2.rectangle(card, (0, 0), card.shape[1::-1], pen.PANEL, cv2.FILLED)
        if number == shown:
            pen.write(card, f"+{len(targets) - shown}", 3, 26, 14)
        elif rows > 1:
            _insets(card[20:], target, pictures, sights, 1, 48)
            pen.write(card, pen.name_of(target), 2, 4, 12, pen.colour_of(target))
        else:
            _heading(card, target, whole=width == every)
            _insets(card[48:, PAD:], target, pictures, sights, MAX_INSETS if width == every else 1, INSET)


def _heading(card: Array, target: Target, whole: bool) -> None:
    card[:3] = pen.colour_of(target)
    label, facts = target.label, [pen.votes_of(target)]
    if whole:
        label += f" {target.label_score:.0%}" if target.label_score else ""
        facts += [f"score {target.score:.2f}", *(f"{view.w}x{view.h} px" for view in target.views[:1])]
        label += f", {math.hypot(*target.position):.0f} m" if target.position else ""
        end = pen.write(card, pen.name_of(target), PAD, 9, 16, pen.colour_of(target))
        pen.write(card, label, end + 8, 9, 16)
        pen.write(card, ", ".join(facts), PAD, 31, 12, pen.FAINT)
    else:
        end = pen.write(card, pen.name_of(target), PAD, 10, 12, pen.colour_of(target))
        pen.write(card, facts[0], end + 5, 11, 11, pen.FAINT)
        pen.write(card, label, PAD, 28, 13)


def _insets(area: Array, target: Target, pictures: Mapping[str, Sight], sights: Sights, most: int, shown: int) -> None:
    """A camera that votes for the target has a frame in its colour. The others show the same spot, if they can."""
    voters = {FUSED, *(view.camera for view in target.views)} if target.votes else set()
    spots = {
        name: spot
        for name in pictures
        if (view := sights.source(target, name)) and (spot := sights.spot(view, name)) is not None
    }
    chosen = sorted(spots, key=lambda name: (name != FUSED, name not in voters))[:most]
    side = crop_side(max((max(view.w, view.h) for view in target.views), default=1))
    for number, name in enumerate(name for name in spots if name in chosen):
        sight, left, (x, y) = pictures[name], number * (shown + GAP), spots[name].tolist()
        area[:shown, left : left + shown] = inset(sight.pixels, x, y, side, sight.noise, shown)
        colour = pen.colour_of(target) if name in voters else pen.LINE
        cv2.rectangle(area, (left, 0), (left + shown - 1, shown - 1), colour)
        pen.write(area[:, left : left + shown], name, 0, shown + 4, 11, pen.INK if name in voters else pen.FAINT)
