"""The look that every figure shares, and saving a figure as PDF, SVG or PNG."""

import io
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

import matplotlib as mpl
import matplotlib.style
from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from analysis.core.errors import InputError

# Okabe and Ito's palette, which readers with any common colour blindness can tell apart. A series
# also has a marker of its own, so that a figure survives printing in grey.
COLOURS = ("#0072B2", "#009E73", "#D55E00", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
MARKERS = ("o", "s", "D", "^", "v", "P", "X", "*")
INK, MUTED, FAINT = "#1f2933", "#616e7c", "#e4e7eb"

# Without a date, the same figure is the same file.
_METADATA: dict[str, dict[str, Any]] = {
    "pdf": {"CreationDate": None},
    "svg": {"Date": None, "Creator": None, "Format": None, "Type": None},
    "png": {},
}
FORMATS = tuple(_METADATA)
_MISSING_GLYPH = "Glyph .* missing from font"

_STYLE: dict[Any, Any] = {
    "font.family": ["DejaVu Sans", "IPAexGothic", "sans-serif"],
    "font.size": 9,
    "text.parse_math": False,  # an item called "$5 or $10" is not a formula
    "text.color": INK,
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.edgecolor": MUTED,
    "axes.labelcolor": INK,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "axes.axisbelow": True,
    "grid.color": FAINT,
    "grid.linewidth": 0.6,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "legend.frameon": False,
    "lines.markersize": 5,
    "figure.constrained_layout.wspace": 0.06,
    "savefig.dpi": 200,
    "pdf.fonttype": 42,  # TrueType, since journals refuse Type 3 fonts
    "svg.fonttype": "none",
    "svg.hashsalt": "pairbias",
}


@contextmanager
def figure_style() -> Iterator[None]:
    """Draw inside this. The caller's own Matplotlib settings are left as they were."""
    _add_japanese_font()
    with mpl.style.context(["default", _STYLE]):
        yield


@contextmanager
def one_warning_about_fonts() -> Iterator[None]:
    """Matplotlib would warn of each missing character in each file."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.filterwarnings("always", _MISSING_GLYPH)
        yield
    advice = "Some names have characters that PDF and PNG figures show as boxes. Use the SVG files."
    texts = (str(each.message) for each in caught)
    for text in dict.fromkeys(advice if re.match(_MISSING_GLYPH, t) else t for t in texts):
        warnings.warn(text, stacklevel=1)


def save_figure(figure: Figure, path: str | Path) -> None:
    """Write a figure in the format that the file's extension names."""
    extension = Path(path).suffix.lower().removeprefix(".")
    if extension not in FORMATS:
        raise InputError(f"{path}: a figure's name must end in .pdf, .svg or .png.")
    Path(path).write_bytes(render(figure, extension))


def render(figure: Figure, extension: str) -> bytes:
    file = io.BytesIO()
    with figure_style(), warnings.catch_warnings():
        if extension == "svg":  # its text is drawn by the viewer, with the viewer's fonts
            warnings.filterwarnings("ignore", _MISSING_GLYPH)
        figure.savefig(file, format=extension, metadata=_METADATA[extension])
    return file.getvalue()


@cache
def _add_japanese_font() -> None:
    # Importing matplotlib_fontja would change the font of the caller's own figures.
    font = distribution("matplotlib-fontja").locate_file("matplotlib_fontja/fonts/ipaexg.ttf")
    font_manager.fontManager.addfont(str(font))
