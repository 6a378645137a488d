"""Finds the tools that `--tool` names."""

import pkgutil
import sys
from pathlib import Path

from langchain_core.tools import BaseTool

from ...errors import InputError


def imported(name: str) -> list[BaseTool]:
    """The module is looked for in the current folder too, as `python -m` would."""
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        found = pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(
            f"Cannot import --tool {name}: {error}. Give it as module:name, such as stock:check."
        ) from error
    tools = list(found) if isinstance(found, list | tuple) else [found]
    if not all(isinstance(tool, BaseTool) for tool in tools):
        raise InputError(f"--tool {name} is no LangChain tool. Make one with @tool.")
    return tools
