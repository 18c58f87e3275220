"""What an ultrasound scanner draws besides echoes and text: scales, callipers, colour flow and traces."""

from random import Random

import cv2
import numpy as np

from phigate.corpus.lettering import Colour
from phigate.corpus.scenes.textures import Picture, Size, clouds, to_bytes

# The waves P, Q, R, S and T: when each comes in a beat, how long it lasts, and its height.
_HEARTBEAT = ((0.12, 0.03, 0.14), (0.27, 0.008, -0.15), (0.3, 0.011, 1), (0.33, 0.01, -0.28), (0.6, 0.06, 0.28))
# Likewise the flow in an artery: systole, the wave after the notch, and diastole.
_PULSE = ((0.2, 0.075, 0.72), (0.45, 0.1, 0.2), (0.6, 10, 0.2))


def grey_bar_and_scale(grey: Picture, top: int, height: int, depth_cm: int) -> None:
    width = grey.shape[1]
    bar = grey[top + height // 3 : top + height * 3 // 4, width - width // 30 : width - width // 60]
    bar[:] = np.linspace(255, 10, len(bar))[:, None]
    for centimetre in range(depth_cm + 1):
        y, x = top + centimetre * (height - 2) // depth_cm, width - width // 9
        grey[y : y + 2, x - (8 if centimetre % 5 == 0 else 3) : x] = 190


def callipers(tissue: Picture, rng: Random, colour: Colour) -> None:
    height, width = tissue.shape[:2]
    ink = colour if isinstance(colour, tuple) else (colour,) * 3
    ends = np.array([(width * share, height * rng.uniform(0.15, 0.6)) for share in (0.12, 0.88)])
    for x, y in np.linspace(ends[0], ends[1], 18).astype(int):
        tissue[y : y + 2, x : x + 2] = colour
    for x, y in ends.astype(int).tolist():
        cv2.drawMarker(tissue, (x, y), ink, cv2.MARKER_CROSS, width // 14)


def colour_flow(tissue: Picture, rng: Random) -> None:
    """Colour Doppler: a box with a few vessels, red toward the probe and blue away."""
    height, width = tissue.shape[:2]
    for colour in ((205, 45, 20), (25, 80, 215), (225, 80, 25)):
        x, y = rng.uniform(0.3, 0.7) * width, rng.uniform(0.3, 0.8) * height
        for step in range(-4, 5):
            centre = (x + step * width / 24, y + step * rng.uniform(1, 3))
            shade = [channel * rng.uniform(0.75, 1.1) for channel in colour]
            cv2.ellipse(tissue, (centre, (width / 9, width / rng.uniform(14, 26)), 15), shade, -1, cv2.LINE_AA)
    cv2.rectangle(tissue, (0, 0), (width - 1, height - 1), (90, 200, 120))


def ecg_trace(strip: Picture, rng: Random, colour: Colour) -> None:
    height, width = strip.shape[:2]
    volts = _beats(_HEARTBEAT, width, rng) + 0.02 * clouds(rng, (width, 1), 5)[0]
    points = np.stack([np.arange(width), height * (0.72 - 0.64 * volts)], axis=1).astype(np.int32)
    cv2.polylines(strip, [points], False, colour if isinstance(colour, tuple) else (colour,) * 3)


def doppler_spectrum(rng: Random, size: Size) -> Picture:
    """Blood speeds against time, in 8-bit grey, above a baseline."""
    width, height = size
    baseline = height * 4 // 5
    peak = _beats(_PULSE, width, rng) * (1 + 0.05 * clouds(rng, (width, 1), 2)[0])
    share = (baseline - np.arange(height, dtype=np.float32))[:, None] / (baseline * peak)
    power = 165 * np.exp(-(((share - 0.72) / 0.24) ** 4)) + 55 * ((share > 0) & (share < 0.8))
    spectrum = to_bytes((power * (1 + 0.3 * clouds(rng, size, 2))).astype(np.float32))
    spectrum[baseline] = 210
    spectrum[-4:, :: max(8, width // 30)] = 190
    return spectrum


def _beats(waves: tuple[tuple[float, float, float], ...], width: int, rng: Random) -> Picture:
    phase = (np.linspace(0, rng.uniform(2.6, 4.8), width) + rng.random()) % 1
    signal: Picture = np.sum([rise * np.exp(-(((phase - when) / span) ** 2) / 2) for when, span, rise in waves], axis=0)
    return signal
