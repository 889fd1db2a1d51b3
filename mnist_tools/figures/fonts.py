"""The typeface of the figures."""

from functools import cache
from importlib.util import find_spec
from pathlib import Path

from PIL import ImageFont


@cache
def font(size: int, path: Path | None = None) -> ImageFont.FreeTypeFont:
    """By default Matplotlib's DejaVu Sans, which has far more scripts than Pillow's own font."""
    if path is None:
        package = find_spec("matplotlib")  # importing it takes half a second
        assert package is not None and package.origin is not None
        path = Path(package.origin).parent / "mpl-data/fonts/ttf/DejaVuSans.ttf"
    return ImageFont.truetype(path, size)
