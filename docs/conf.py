"""Settings for Sphinx, which builds the manual as a site: `scripts/docs`."""

project = "memtest"
extensions = ["myst_parser"]
myst_heading_anchors = 3
html_theme = "furo"
html_title = "memtest"
html_show_copyright = False
html_copy_source = False
