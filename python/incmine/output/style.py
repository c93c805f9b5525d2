"""What every page that we write begins with."""

from html import escape

POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"
STYLE = """
:root { color-scheme: light dark; --faint: #8883; --quiet: #777; --drift: #d22; }
body { font: 15px/1.45 system-ui, sans-serif; max-width: 980px; margin: 2em auto; padding: 0 1em;
  overflow-wrap: anywhere; }
h1 { margin-bottom: 0.2em; }
h2 { margin-top: 1.8em; border-bottom: 1px solid var(--faint); }
.note, caption { color: var(--quiet); margin: 0.2em 0; text-align: left; }
figure { margin: 1.4em 0; }
figcaption, summary { font-weight: 600; }
summary { cursor: pointer; margin: 0.5em 0; }
.legend { display: flex; flex-wrap: wrap; gap: 0 1.3em; list-style: none; margin: 0.3em 0;
  padding: 0; font-size: 13px; }
.legend i { display: inline-block; width: 16px; height: 3px; margin: 0 6px 3px 0; }
.legend i.drift { height: 0; border-top: 2px dashed var(--drift); }
svg { width: 100%; font-size: 12px; }
text { fill: var(--quiet); } text.x { text-anchor: middle; } text.y { text-anchor: end; }
path { fill: none; } path.grid { stroke: var(--faint); }
path.line { stroke-width: 2; stroke-linejoin: round; stroke-linecap: round; }
path.drift { stroke: var(--drift); stroke-width: 1.5; stroke-dasharray: 5 4; }
rect { fill: transparent; } rect:hover { fill: var(--faint); }
table { border-collapse: collapse; width: 100%; margin: 0.8em 0; font-size: 14px; }
th, td { padding: 3px 8px; border-bottom: 1px solid var(--faint); text-align: right;
  vertical-align: top; white-space: nowrap; font-variant-numeric: tabular-nums; }
th:last-child, td:last-child { text-align: left; white-space: normal; width: 100%; }
.sides { display: grid; grid-template-columns: repeat(auto-fit, minmax(280px, 1fr)); gap: 0 1.5em;
  align-items: start; }
"""


def page_head(title: str) -> str:
    """The page up to the end of its heading."""
    return (
        '<!DOCTYPE html><html lang="en"><head><meta charset="utf-8">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{POLICY}">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f'<link rel="icon" href="data:,"><title>{escape(title)}</title><style>{STYLE}</style>\n'
        f"</head><body><h1>{escape(title)}</h1>"
    )
