"""Shows the doctests in docstrings as code, where Markdown would take `>>>` for a quotation."""

import re

import griffe


class FenceExamples(griffe.Extension):
    def on_instance(self, *, obj, **_):
        if obj.docstring:
            obj.docstring.value = re.sub(r"(?m)^>>>.*(\n.+)*", "```pycon\n\\g<0>\n```", obj.docstring.value)
