"""Shapes as inline SVG, coloured by the page's style sheet so that they follow dark mode."""

from collections.abc import Iterable

from markupsafe import Markup, escape

from quizharness.report.charts.shapes import (
    KEY_SIZE,
    MARKERS,
    PALETTE,
    REGION_EDGE,
    REGION_TINT,
    Box,
    Key,
    Line,
    Marker,
    Panel,
    Region,
    Shape,
    Text,
)


def palette_css() -> str:
    light, dark = (
        "".join(f"--{name}:{shades[mode]};" for name, shades in PALETTE.items()) for mode in (0, 1)
    )
    return f":root{{{light}}}@media screen and (prefers-color-scheme:dark){{:root{{{dark}}}}}\n"


def panel_svg(panel: Panel) -> Markup:
    padding = " ".join(f"{margin}px" for margin in panel.margins)
    size = "aspect-ratio:1" if panel.square else f"height:{panel.height:g}px"
    return Markup(
        f'<div class="panel" style="padding:{padding}">'
        f'<svg role="img" aria-label="{escape(panel.description)}" style="{size}">'
        f"{_elements(panel.shapes, panel.height)}</svg></div>"
    )


def key_svg(key: Key) -> Markup:
    width, height = KEY_SIZE
    return Markup(
        f'<svg class="key" aria-hidden="true" width="{width}" height="{height}">'
        f"{_elements(key.shapes, height)}</svg>"
    )


def _elements(shapes: Iterable[Shape], height: float) -> str:
    return "".join(_element(shape, height) for shape in shapes)


def _element(shape: Shape, height: float) -> str:
    colour = f"var(--{shape.colour})"
    match shape:
        case Line():
            dashes = ' stroke-dasharray="3 4"' if shape.dashed else ""
            return (
                f'<line x1="{shape.x1:.2%}" y1="{shape.y1 / height:.3%}" x2="{shape.x2:.2%}" '
                f'y2="{shape.y2 / height:.3%}" stroke="{colour}" stroke-width="{shape.width:g}" '
                f'opacity="{shape.opacity:g}"{dashes}/>'
            )
        case Box():
            return (
                f'<rect x="{shape.left:.2%}" y="{shape.top / height:.3%}" '
                f'width="{shape.right - shape.left:.2%}" '
                f'height="{(shape.bottom - shape.top) / height:.3%}" rx="3" fill="{colour}" '
                f'fill-opacity="{shape.opacity:g}"/>'
            )
        case Region():
            corners = " ".join(f"{100 * x:.2f},{y:.1f}" for x, y in shape.corners)
            return (
                f'<svg viewBox="0 0 100 {height:g}" preserveAspectRatio="none">'
                f'<polygon points="{corners}" fill="{colour}" fill-opacity="{REGION_TINT}" '
                f'stroke="{colour}" stroke-opacity="{REGION_EDGE}" '
                'vector-effect="non-scaling-stroke"/></svg>'
            )
        case Marker() | Text():
            # Only an <svg> can be placed in per cent and drawn in pixels.
            inner = _marker(shape, colour) if isinstance(shape, Marker) else _text(shape, colour)
            return f'<svg x="{shape.x:.2%}" y="{shape.y / height:.3%}">{inner}</svg>'


def _marker(marker: Marker, colour: str) -> str:
    fill, stroke = ("var(--paper)", colour) if marker.hollow else (colour, "var(--paper)")
    radius = marker.radius
    corners = " ".join(f"{x * radius:.1f},{y * radius:.1f}" for x, y in MARKERS[marker.form])
    form = f'polygon points="{corners}"' if corners else f'circle r="{radius:.1f}"'
    tooltip = f"<title>{escape(marker.tooltip)}</title>" if marker.tooltip else ""
    return f'{tooltip}<{form} fill="{fill}" stroke="{stroke}" stroke-width="1.4"/>'


def _text(text: Text, colour: str) -> str:
    move = f"translate({text.dx:g} {text.dy:g})" + (" rotate(-90)" if text.turned else "")
    halo = ' class="halo"' if text.halo else ""
    return (
        f'<text{halo} transform="{move}" dy=".35em" text-anchor="{text.anchor}" fill="{colour}" '
        f'font-size="{text.size:g}" font-weight="{600 if text.bold else 400}">'
        f"{escape(text.text)}</text>"
    )
