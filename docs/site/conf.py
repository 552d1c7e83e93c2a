"""Sphinx's settings for the manual. ``make docs`` builds it into build/site."""

import sys
from importlib import metadata
from pathlib import Path

from docutils import nodes
from latex2mathml.converter import convert

sys.path.insert(0, str(Path(__file__).parent))

project = html_title = "neotag"
release = metadata.version("neotag")
extensions = ["myst_parser", "sphinx.ext.autodoc", "reference"]

# The pages are Markdown as GitHub shows it, with its dollar signs and its links to headings.
myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 4
highlight_language = "text"

# In a docstring, `name` links to a public name, and is plain code otherwise.
default_role = "py:obj"
add_module_names = False
autodoc_inherit_docstrings = False
autodoc_member_order = "bysource"
autodoc_typehints = "none"
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_static_path = html_css_files = ["manual.css"]
html_math_renderer = "mathml"
html_show_copyright = False
html_copy_source = False


def _as_mathml(display):
    def visit(writer, node):
        writer.body.append(convert(node.astext(), display=display))
        raise nodes.SkipNode

    return visit, None


def setup(app):
    # Browsers draw MathML themselves, so the site fetches nothing and works offline.
    app.add_html_math_renderer("mathml", _as_mathml("inline"), _as_mathml("block"))
