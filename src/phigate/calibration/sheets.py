"""A picture with its identifiers, as a calibration redactor gets it, and the ways to edit one."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from phigate.formats.contents import Pixels, Plane
from phigate.formats.read import read_contents
from phigate.model.answers import Identifier
from phigate.model.cases import VisionCase
from phigate.model.geometry import Box, grow, region
from phigate.model.places import PIXELS
from phigate.oracle.matching.alignment import relative

MARGIN_PX = 2
Values = NDArray[Any]


class Item(NamedTuple):
    asset: int
    position: int
    identifier: Identifier
    box: Box

    @property
    def ink(self) -> Values:
        """How much of each pixel of the box is inked. In a key with no ink masks, all may be."""
        if self.identifier.ink:
            return np.asarray(np.divide(np.asarray(cv2.imdecode(np.frombuffer(self.identifier.ink, np.uint8), 0)), 255))
        return np.ones((self.box[3] - self.box[1], self.box[2] - self.box[0]))


@dataclass(frozen=True)
class Sheet:
    """Grey or RGB, of 8 or 16 bits."""

    asset: int
    pixels: Pixels
    items: tuple[Item, ...]

    @property
    def size(self) -> tuple[int, int]:
        return self.pixels.shape[1], self.pixels.shape[0]

    @property
    def white(self) -> int:
        return int(np.iinfo(self.pixels.dtype).max)

    @property
    def texts(self) -> list[Item]:
        return [item for item in self.items if item.identifier.kind != "barcode"]

    @property
    def barcodes(self) -> list[Item]:
        return [item for item in self.items if item.identifier.kind == "barcode"]

    def around(self, item: Item, margin_px: int = MARGIN_PX) -> tuple[slice, slice]:
        return region(grow(item.box, margin_px, self.size))

    def filled(self, items: Iterable[Item], margin_px: int = MARGIN_PX) -> "Sheet":
        pixels = self.pixels.copy()
        for item in items:
            pixels[self.around(item, margin_px)] = 0
        return replace(self, pixels=pixels)


@dataclass(frozen=True)
class Crop:
    """An identifier and its margin, in 8-bit levels whatever the depth, turned so that it runs along x."""

    values: Values
    text: str
    rng: Generator
    # Where the key has ink, if it has a mask.
    planted: Values | None = None

    @property
    def height(self) -> int:
        return max(len(self.values) - 2 * MARGIN_PX, 5)

    @property
    def ground(self) -> Values:
        return np.asarray(np.median(self.values[[0, -1]], axis=(0, 1)))

    @property
    def inked(self) -> Values:
        return self.strength > 0.5 if self.planted is None else self.planted

    @property
    def strength(self) -> Values:
        """How far each pixel is from the ground, from 0 to 1."""
        distance: Values = np.abs(self.values - self.ground).max(2)
        return distance / (distance.max() or 1)


# Gives the new values, or anything that broadcasts to them.
CropEdit = Callable[[Crop], Any]
# Gives the page to export, or the whole file.
SheetEdit = Callable[[Sheet, Generator], Pixels | bytes]


def in_turn(first: CropEdit, second: CropEdit) -> CropEdit:
    """One edit on top of another."""

    def edit(crop: Crop) -> Any:
        return second(replace(crop, values=_shaped(first(crop), crop.values.shape).astype(np.float32)))

    return edit


def _shaped(result: Any, shape: tuple[int, ...]) -> Values:
    values = np.asarray(result)
    return np.broadcast_to(values[..., None] if values.ndim == 2 else values, shape)


def nothing(sheet: Sheet) -> list[Item]:
    return []


def every_text(sheet: Sheet) -> list[Item]:
    return sheet.texts


class Redactor(NamedTuple):
    edit: SheetEdit
    # The identifiers that it leaves recoverable.
    leaks: Callable[[Sheet], list[Item]] = nothing


def edit_items(sheet: Sheet, items: Iterable[Item], edit: CropEdit, rng: Generator, margin_px: int) -> Pixels:
    pixels, level = sheet.pixels.copy(), sheet.white / 255
    for item in items:
        old, new = sheet.pixels[sheet.around(item, margin_px)], pixels[sheet.around(item, margin_px)]
        planted = np.zeros(old.shape[:2], bool)
        planted[region(relative(item.box, grow(item.box, margin_px, sheet.size)) or item.box)] = item.ink > 0.5
        if old.shape[0] > old.shape[1]:
            old, new, planted = np.rot90(old), np.rot90(new), np.rot90(planted)
        crop = Crop(
            np.ascontiguousarray(old / np.float32(level)),
            item.identifier.text,
            rng,
            planted if item.identifier.ink else None,
        )
        new[:] = np.clip(_shaped(edit(crop), new.shape) * level + 0.5, 0, sheet.white)
    return pixels


def on_texts(edit: CropEdit, margin_px: int = MARGIN_PX) -> Callable[[Sheet, Generator], Pixels]:
    """Fill the barcodes and edit every other identifier."""
    return lambda sheet, rng: edit_items(sheet.filled(sheet.barcodes), sheet.texts, edit, rng, margin_px)


def sheets_of(case: VisionCase) -> Iterator[Sheet]:
    """Every main image of the case, and every other picture that holds an identifier."""
    for asset, (file, key) in enumerate(zip(case.request.assets, case.answers, strict=True)):
        for plane in read_contents(file.payload).planes:
            items = tuple(
                Item(asset, position, identifier, identifier.box)
                for position, identifier in enumerate(key.identifiers)
                if identifier.box and (identifier.place, identifier.frame) == (plane.place, plane.frame)
            )
            if items or plane.place == PIXELS:
                yield Sheet(asset, _exportable(plane), items)


def _exportable(plane: Plane) -> Pixels:
    pixels = plane.pixels()
    pixels = pixels[..., : 3 if pixels.shape[2] >= 3 else 1]
    if plane.value_range == (0, 255):
        return np.ascontiguousarray(pixels, np.uint8)
    values = np.nan_to_num(pixels.astype(np.float32))
    return np.asarray((values - values.min()) * (65535 / (np.ptp(values) or 1)) + 0.5, np.uint16)
