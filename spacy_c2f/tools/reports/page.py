"""The parts of a self-contained page. Any string that is not Markup is escaped."""

from collections.abc import Iterable, Sequence

from markupsafe import Markup

from ..groups import Quote

_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1f2933; background: #fff;
       max-width: 1100px; margin: 2em auto; padding: 0 1em; overflow-wrap: anywhere }
h2 { margin-top: 1.8em; border-bottom: 1px solid #d9e2ec }
h3 { margin: 0 0 .3em } small, .note { color: #52606d; font-weight: normal }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .2em .45em; border-bottom: 1px solid #e4e7eb; text-align: left }
th { overflow-wrap: normal } td { white-space: nowrap } .wide { overflow-x: auto }
.figure { text-align: right; white-space: nowrap }
.grid { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(440px, 100%), 1fr));
        gap: 1em; align-items: start }
.card { border: 1px solid #d9e2ec; border-radius: 6px; padding: .8em 1em }
.card p { margin: .35em 0 } .scroll { max-height: 30em; overflow: auto }
mark { background: #ffe8a3 } svg { width: 100%; height: auto; font-size: 12px }
.key { display: inline-block; margin-right: .8em; font-size: 13px; white-space: nowrap }
summary { cursor: pointer; font-weight: 600; margin: .4em 0 }
"""
# Even if some text were left unescaped, the page could neither run it nor fetch anything.
_POLICY = "default-src 'none'; style-src 'unsafe-inline'"


def element(name: str, *content: str, **attributes: object) -> Markup:
    """`class_` is class, and `stroke_width` is stroke-width."""
    written = joined(
        Markup(' {}="{}"').format(key.rstrip("_").replace("_", "-"), value)
        for key, value in attributes.items()
    )
    return Markup("<{0}{1}>{2}</{0}>").format(name, written, joined(content))


def joined(parts: Iterable[str]) -> Markup:
    return Markup().join(parts)


def page(title: str, *content: str) -> str:
    return (
        '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"{element('title', title)}<style>{_STYLE}</style></head>"
        f"{element('body', element('h1', title), *content)}</html>\n"
    )


def table(rows: Sequence[Sequence[str]], text_columns: int) -> Markup:
    """The first row is the header. Figures are aligned right."""

    def line(row: Sequence[str], name: str) -> Markup:
        kinds = ["text"] * text_columns + ["figure"] * (len(row) - text_columns)
        cells = (element(name, cell, class_=kind) for cell, kind in zip(row, kinds, strict=True))
        return element("tr", *cells)

    whole = element("table", line(rows[0], "th"), *(line(row, "td") for row in rows[1:]))
    return element("div", whole, class_="wide")


def note(text: str) -> Markup:
    return element("p", text, class_="note")


def quoted(quote: Quote) -> Markup:
    return element("p", quote.before, element("mark", quote.text), quote.after, dir="auto")
