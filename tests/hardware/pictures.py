"""Pictures of the printed sheet, made without our own renderer."""

import subprocess

import cv2
import numpy as np

DPI = 127  # five pixels a millimetre


def print_page(pdf, page=1):
    command = ["pdftoppm", "-gray", "-r", str(DPI), "-f", str(page), "-l", str(page), str(pdf)]
    content = subprocess.run(command, capture_output=True, check=True).stdout
    return cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_GRAYSCALE)


def photograph(printed, seed):
    """A tilted, turned, blurred, unevenly lit, noisy 720p picture, and a function from metres to its pixels.

    Metres count from the middle of the page.
    """
    random = np.random.default_rng(seed)
    height, width = printed.shape
    near = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * (640, 440)
    there = near * random.choice([1, -1]) + (1280, 720) + random.uniform(-60, 60, (4, 2))
    here = near * (0.9, 0.9) + (width / 2, height / 2)
    warp = cv2.getPerspectiveTransform(np.float32(here), np.float32(there))
    large = cv2.warpPerspective(printed, warp, (2560, 1440), borderValue=90)
    picture = cv2.GaussianBlur(cv2.resize(large, (1280, 720), interpolation=cv2.INTER_AREA), (0, 0), 1.0)
    lit = 25 + picture * np.linspace(0.45, 0.85, 1280) + random.normal(0, 6, picture.shape)

    def pixels(points_m):
        on_page = np.asarray(points_m) * (5000, -5000) + (width / 2 - 0.5, height / 2 - 0.5)
        return (cv2.perspectiveTransform(on_page[None], warp)[0] + 0.5) / 2 - 0.5

    return cv2.cvtColor(lit.clip(0, 255).astype(np.uint8), cv2.COLOR_GRAY2BGR), pixels


def write_video(path, pictures):
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"MJPG"), 30, pictures[0].shape[1::-1])
    for picture in pictures:
        writer.write(picture)
    writer.release()
    return path
