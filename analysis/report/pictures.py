"""The items' own pictures, small enough to stand in the page."""

import base64
import io
from collections.abc import Mapping
from pathlib import Path

from PIL import Image, ImageOps

from analysis.report.results import Results

MOST_PICTURES = 60
PIXELS = 240


def gallery(results: Results, pictures: Mapping[str, str | Path]) -> list[dict[str, object]]:
    """The best items that have a picture, in the order of the ranking."""
    ranking = results.ranking.dropna(subset="score")
    rows = ranking[ranking["item"].isin(pictures)].head(MOST_PICTURES).to_dict("records")
    return [
        {
            "label": results.labels[row["item"]],
            "rank": row["rank"],
            "score": row["score"],
            "address": _address(Path(pictures[row["item"]])),
        }
        for row in rows
    ]


def _address(path: Path) -> str:
    """Drawing a photo anew also leaves its metadata, such as a GPS position, behind."""
    if path.suffix.lower() == ".svg":
        kind, data = "svg+xml", path.read_bytes()
    else:
        with Image.open(path) as image:
            image.thumbnail((PIXELS, PIXELS))
            file = io.BytesIO()
            ImageOps.exif_transpose(image).convert("RGBA").save(file, "webp", exif=b"", xmp=b"")
        kind, data = "webp", file.getvalue()
    return f"data:image/{kind};base64,{base64.b64encode(data).decode()}"
