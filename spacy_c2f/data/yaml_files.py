"""YAML in which every value stays text."""

from pathlib import Path
from typing import Any

import yaml

from ..errors import C2FError
from . import limits
from .wording import quote


class _TextLoader(yaml.BaseLoader):
    """Leaves scalars as text, so that the labels NO and 2024 do not become False and a number."""

    depth = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        self.depth += 1
        if self.depth > limits.MAX_NESTING:
            raise yaml.YAMLError(f"it is nested over the limit of {limits.MAX_NESTING} levels")
        node = super().compose_node(parent, index)
        self.depth -= 1
        return node

    def construct_mapping(self, node: Any, deep: bool = False) -> dict[Any, Any]:
        mapping: dict[Any, Any] = {}
        for key_node, value_node in node.value:
            key = self.construct_scalar(key_node)
            if key in mapping:
                raise yaml.MarkedYAMLError(
                    problem=f"{quote(key)} is given twice", problem_mark=key_node.start_mark
                )
            value = self.construct_object(value_node, deep=True)
            is_null = value in ("", "~", "null") and not value_node.style
            mapping[key] = None if is_null else value
        if isinstance(mapping.get("<<"), dict):
            return mapping.pop("<<") | mapping
        return mapping


def parse_yaml(path: Path, text: str) -> Any:
    try:
        return yaml.load(text, Loader=_TextLoader) or None
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        place = f"{path}, line {mark.line + 1}" if mark else str(path)
        raise C2FError(
            f"{place} is not valid YAML: {getattr(error, 'problem', None) or error}. Give each "
            "key once, indent with spaces, and put quotes around text that holds a colon."
        ) from None
