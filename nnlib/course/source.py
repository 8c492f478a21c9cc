"""Python source on show in a notebook."""

import inspect
from dataclasses import dataclass
from html import escape
from typing import Any


@dataclass(frozen=True, repr=False)
class Code:
    """Highlighted source under a title, which folds it away."""

    title: str
    source: str
    folded: bool = False
    language: str = "python"

    def __str__(self) -> str:
        return self.source

    def __repr__(self) -> str:
        return self.title if self.folded else self.source

    def _repr_html_(self) -> str:
        from pygments import highlight
        from pygments.formatters import HtmlFormatter
        from pygments.lexers import get_lexer_by_name

        # JupyterLab colours Pygments' classes inside .highlight, to suit the light or dark theme.
        body = highlight(self.source, get_lexer_by_name(self.language), HtmlFormatter())
        summary = f'<summary style="cursor:pointer">{escape(self.title)}</summary>'
        return f"<details{'' if self.folded else ' open'}>{summary}{body}</details>"


def show_source(*definitions: Any) -> Code:
    """The library's own source for these functions or classes, folded until it is opened."""
    originals = [inspect.unwrap(each) for each in definitions]
    names = ", ".join(each.__qualname__ for each in originals)
    source = "\n\n".join(inspect.getsource(each) for each in originals)
    return Code(f"Source of {names}", source, folded=True)
