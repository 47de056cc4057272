"""Sphinx settings."""

from skmanifoldtopo import __version__

project = "skmanifoldtopo"
copyright = "2027, the skmanifoldtopo developers"
release = __version__

extensions = [
    "myst_parser",
    "numpydoc",
    "sphinx.ext.autodoc",
    "sphinx.ext.autosummary",
    "sphinx_gallery.gen_gallery",
]
exclude_patterns = ["_build"]
templates_path = ["_templates"]
myst_heading_anchors = 2

autodoc_typehints = "none"
autosummary_ignore_module_all = False
numpydoc_show_class_members = False

sphinx_gallery_conf = {
    "examples_dirs": "../examples",
    "gallery_dirs": "gallery",
    "subsection_order": [
        f"../examples/{task}" for task in ("few_labels", "shape", "maps", "features", "practice")
    ],
    "nested_sections": False,
    "download_all_examples": False,
    "capture_repr": (),
    "within_subsection_order": "FileNameSortKey",
    "write_computation_times": False,
}

html_theme = "pydata_sphinx_theme"
html_title = "skmanifoldtopo"
html_show_sourcelink = False
# The wide benchmark's table needs the whole width of the page.
html_theme_options = {"secondary_sidebar_items": {"**": ["page-toc"], "benchmarks/wide": []}}
