"""The page of `explore`."""

from collections.abc import Mapping, Sequence

from markupsafe import Markup

from ...data.wording import count
from ..groups import Group
from ..reports.page import element, note, page, quoted


def groups_page(found: Mapping[str, Sequence[Group]]) -> str:
    parts = [note("Clusters of similar mentions, the largest first. Each may suggest a label.")]
    for label, groups in found.items():
        total = sum(group.size for group in groups)
        parts.append(element("h2", f"{label} ", element("small", count(total, "mention"))))
        parts.append(element("div", *(_card(group, total) for group in groups), class_="grid"))
    return page("What the labels hold", *parts)


def _card(group: Group, total: int) -> Markup:
    size = element("small", f"{count(group.size, 'mention')}, {group.size / total:.0%}")
    common = ", ".join(text if n == 1 else f"{text} ({n})" for text, n in group.common.items())
    heading = element("h3", f"{group.title} ", size)
    return element("div", heading, note(common), *map(quoted, group.typical[:3]), class_="card")
