"""Undoing the camera's angle."""

import numpy as np
from PIL import Image

SQUARE = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], float)
_FOCAL_LENGTH = 0.9  # in long sides of the picture: between a phone's main lens and a normal one


def homography(corners: np.ndarray) -> np.ndarray:
    """(3, 3): the projective map from the unit square to these corners (4, 2)."""
    points = np.vstack([np.transpose(corners), np.ones(4)])
    origin, across, down = (points[:, [0, 1, 3]] * np.linalg.solve(points[:, [0, 1, 3]], points[:, 2]) * (-1, 1, 1)).T
    return np.column_stack([across - origin, down - origin, origin]) / origin[2]


def projected(matrix: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Points (..., 2) under a homography."""
    moved = points @ matrix[:, :2].T + matrix[:, 2]
    return np.asarray(moved[..., :2] / moved[..., 2:])


def true_shape(corners: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """The width and height, as shares of the longer, of the rectangle that a picture of this `shape` shows.

    The far side of a rectangle is foreshortened, so its sides are measured in the camera's three dimensions.
    """
    extent = np.array(shape[1::-1])
    sides = np.linalg.norm(homography((corners - 0.5) * extent / (_FOCAL_LENGTH * extent.max()))[:, :2], axis=0)
    return np.asarray(sides / sides.max())


def magnification(corners: np.ndarray, shape: tuple[int, ...], size: int) -> float:
    """How much the picture must be enlarged for the straightened painting to have a long side of `size`."""
    lengths = np.linalg.norm((np.roll(corners, -1, axis=0) - corners) * shape[1::-1], axis=1)
    return float(np.max(size * true_shape(corners, shape) / lengths.reshape(2, 2).mean(axis=0)))


def warped(pixels: np.ndarray, corners: np.ndarray, width: int, height: int, sharp: bool = False) -> np.ndarray:
    """(height, width, channels): what lies within the corners, which are shares. It does not guard against aliasing."""
    import cv2

    # OpenCV counts from the centre of the first pixel.
    matrix = homography(corners * pixels.shape[1::-1] - 0.5) @ [
        [1 / width, 0, 0.5 / width],
        [0, 1 / height, 0.5 / height],
        [0, 0, 1],
    ]
    flags = cv2.WARP_INVERSE_MAP | (cv2.INTER_LANCZOS4 if sharp else cv2.INTER_LINEAR)
    return cv2.warpPerspective(pixels, matrix, (width, height), flags=flags, borderMode=cv2.BORDER_REPLICATE)


def straightened(pixels: np.ndarray, corners: np.ndarray, size: int) -> np.ndarray:
    """The painting within the corners as seen from in front, with a long side of `size`."""
    width, height = np.maximum(1, np.rint(size * true_shape(corners, pixels.shape))).astype(int).tolist()
    scale = max(1, 1 / magnification(corners, pixels.shape, size))
    full = warped(pixels, corners, round(width * scale), round(height * scale), sharp=True)
    return np.array(Image.fromarray(full).resize((width, height), Image.Resampling.LANCZOS))
