"""Plots as inline SVG."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import torch
from markupsafe import Markup

from ...model.split import Split
from ..reports.page import element, joined

_WIDTH, _HEIGHT, _MARGIN = 480, 340, 44
_PROTOTYPES_A_LABEL = 6
_GREY, _BLUE = "#9aa5b1", "#1c64b8"


class MapPoint(NamedTuple):
    vector: torch.Tensor
    label: str | None
    """The label that the data gives it."""
    hint: str


def precision_plot(curve: Sequence[tuple[float, float, float]]) -> Markup:
    """Plot precision against coverage, from rows of threshold, coverage and precision."""

    def place(x: float, y: float) -> tuple[float, float]:
        return round(_MARGIN + x * (_WIDTH - 1.5 * _MARGIN), 1), round(
            12 + (1 - y) * (_HEIGHT - _MARGIN - 12), 1
        )

    def path(points: Sequence[tuple[float, float]], colour: str) -> Markup:
        written = " ".join("{},{}".format(*place(x, y)) for x, y in points)
        return element("polyline", points=written, fill="none", stroke=colour)

    def text(words: str, x: float, y: float, **more: object) -> Markup:
        return element("text", words, x=x, y=y, text_anchor="middle", **more)

    parts = [text("Coverage", _WIDTH / 2, _HEIGHT - 6)]
    parts.append(text("Precision", -_HEIGHT / 2 + 16, 10, transform="rotate(-90)"))
    for tick in (0, 0.25, 0.5, 0.75, 1):
        parts += [
            path(ends, "#e4e7eb") for ends in ([(tick, 0), (tick, 1)], [(0, tick), (1, tick)])
        ]
        x, y = place(tick, tick)
        parts += [text(f"{tick:.0%}", x, _HEIGHT - _MARGIN + 16), text(f"{tick:.0%}", 27, y + 4)]
    parts.append(path([point[1:] for point in curve], _BLUE))
    last_named = float("inf")
    for threshold, coverage, precision in curve:
        x, y = place(coverage, precision)
        hint = f"Threshold {threshold:.2f}: coverage {coverage:.0%}, precision {precision:.0%}"
        parts.append(element("circle", element("title", hint), cx=x, cy=y, r=3, fill=_BLUE))
        if last_named - x > 34:
            parts.append(text(f"{threshold:.2f}", x, y + 17, fill=_BLUE))
            last_named = x
    return _svg("Precision against coverage", parts)


def split_map(split: Split, mentions: Sequence[MapPoint]) -> Markup:
    """Mentions as dots and each label's surest prototypes as stars, placed by t-SNE."""
    sureness, owners = split.mixture(split.points @ split.points.T).max(dim=1)
    order = sureness.argsort(descending=True, stable=True)
    shown = {
        child: split.points[order[owners[order] == index][:_PROTOTYPES_A_LABEL]]
        for index, child in enumerate(split.children)
    }
    vectors = split.whitening(torch.stack([mention.vector for mention in mentions]))
    whitened = [point._replace(vector=v) for point, v in zip(mentions, vectors, strict=True)]
    return vector_map(f"A map of {split.parent}", whitened, shown)


def vector_map(
    title: str, mentions: Sequence[MapPoint], shown: Mapping[str, torch.Tensor]
) -> Markup:
    """`shown` has the prototypes (k, width) of each label that gets a colour."""
    vectors = torch.stack([mention.vector for mention in mentions])
    places, colours = iter(_flattened(torch.cat([vectors, *shown.values()]))), _colours(list(shown))
    parts = []
    for mention, (x, y) in zip(mentions, places, strict=False):
        fill, hint = colours.get(mention.label or "", _GREY), element("title", mention.hint)
        parts.append(element("circle", hint, cx=x, cy=y, r=3, fill=fill, opacity=0.75))
    for child, rows in shown.items():
        for _, (x, y) in zip(rows, places, strict=False):
            style = {"fill": colours[child], "stroke": "#1f2933", "stroke_width": 0.6}
            hint = element("title", f"A prototype of {child}")
            parts.append(element("polygon", hint, points=_star(x, y), **style))
    keys = (
        element("span", element("b", "● ", style=f"color: {colour}"), label, class_="key")
        for label, colour in (*colours.items(), ("any other", _GREY))
    )
    return joined([_svg(title, parts), element("p", *keys)])


def _flattened(vectors: torch.Tensor) -> list[list[float]]:
    from sklearn.manifold import TSNE  # slow to import

    perplexity = min(30, (len(vectors) - 1) / 3)
    flat = np.zeros((len(vectors), 2))
    if perplexity >= 1:
        flat = TSNE(perplexity=perplexity, init="random", random_state=0).fit_transform(
            vectors.numpy()
        )
    unit = (flat - flat.min(axis=0)) / np.ptp(flat, axis=0).clip(min=1e-9)
    return (10 + unit * [_WIDTH - 20, _HEIGHT - 20]).round(1).tolist()


def _colours(labels: Sequence[str]) -> Mapping[str, str]:
    return {
        label: f"hsl({(210 + 360 * index // len(labels)) % 360}, 75%, {(38, 58)[index % 2]}%)"
        for index, label in enumerate(labels)
    }


def _star(x: float, y: float) -> str:
    corners = np.tile([7, 3], 5) * np.exp(1j * np.pi * (np.arange(10) / 5 - 0.5))
    return " ".join(f"{x + corner.real:.1f},{y + corner.imag:.1f}" for corner in corners)


def _svg(title: str, parts: Sequence[Markup]) -> Markup:
    return element("svg", *parts, viewBox=f"0 0 {_WIDTH} {_HEIGHT}", role="img", aria_label=title)
