"""What the ink network sees of a picture, in training and in use."""

import cv2
import numpy as np

from mnist_tools.arrays import Array

CHANNELS = 4
BOX_STRIDE = 4
"""The network proposes one box for each square of this many pixels."""
TYPICAL_SIZE = 32
"""Box sides are predicted as the logarithm of their ratio to this."""

_LIGHTNESS_AND_TWO_HUES = np.array([[0.35, 0.45, 0.2], [1, -1, 0], [-0.5, -0.5, 1]], np.float32)


def ink_features(picture: Array) -> Array:
    """RGB from 0 to 255 to float32 (height, width, CHANNELS): local contrast in three channels, and lightness."""
    # In logarithms, a shadow is an offset, which the local mean removes.
    colours = cv2.transform(cv2.log(picture.astype(np.float32) + 24), _LIGHTNESS_AND_TWO_HUES)
    surroundings = cv2.blur(colours, (19, 19))
    detail = colours - surroundings
    # The root brings faint pencil and black marker into one range.
    detail *= 3 / np.sqrt(np.abs(detail) + 0.01)
    return cv2.merge([detail, surroundings[..., 0] - 5])
