"""How a fit shows itself, in a terminal and in a notebook."""

from collections.abc import Sequence
from html import escape
from textwrap import fill

_WIDTH = 88


def as_text(
    warning: str,
    title: str,
    facts: Sequence[tuple[str, str]],
    cautions: Sequence[str],
    notes: Sequence[str] = (),
) -> str:
    """A warning, if there is one; then a title, aligned facts, cautions and notes."""
    margin = max(len(label) for label, _ in facts) + 4
    lines = [fill(warning, _WIDTH), ""] if warning else []
    lines.append(title)
    for label, text in facts:
        lead = f"  {label}".ljust(margin)
        lines.append(fill(text, _WIDTH, initial_indent=lead, subsequent_indent=" " * margin))
    for heading, said in (("Cautions", cautions), ("Notes", notes)):
        if said:
            lines.append(heading)
        lines += [fill(x, _WIDTH, initial_indent="  - ", subsequent_indent="    ") for x in said]
    return "\n".join(lines)


def as_html(
    warning: str,
    title: str,
    facts: Sequence[tuple[str, str]],
    cautions: Sequence[str],
    notes: Sequence[str] = (),
) -> str:
    """The same as markup. Ids and item names come from users, so everything is escaped."""
    cell = 'style="text-align:left;vertical-align:top;padding:0.15em 1em 0.15em 0"'
    rows = "".join(
        f"<tr><th {cell}>{escape(label)}</th><td {cell}>{escape(text)}</td></tr>"
        for label, text in facts
    )
    parts = [f'<p role="alert"><strong>{escape(warning)}</strong></p>'] if warning else []
    parts.append(f"<p><strong>{escape(title)}</strong></p><table>{rows}</table>")
    for heading, said in (("Cautions", cautions), ("Notes", notes)):
        if items := "".join(f"<li>{escape(x)}</li>" for x in said):
            parts.append(f"<p><strong>{heading}</strong></p><ul>{items}</ul>")
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'
