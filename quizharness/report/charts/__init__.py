"""Each chart, drawn once as plain shapes that become inline SVG or a matplotlib figure."""
