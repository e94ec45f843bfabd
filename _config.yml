title: Ranks Worth Reporting
author: The Ranks Worth Reporting contributors
copyright: "2027"
exclude_patterns: [".*", _build, benchmarks, lib, tests, tools]

execute:
  # Inline execution lets the prose evaluate expressions, and keeps no cache that could go stale.
  execute_notebooks: inline
  run_in_temp: true
  timeout: -1
  stderr_output: error

parse:
  myst_enable_extensions: [amsmath, colon_fence, deflist, dollarmath]

bibtex_bibfiles: [references.bib]

latex:
  latex_engine: xelatex
  latex_documents:
    targetname: rankbook.tex

sphinx:
  recursive_update: true
  config:
    # In full, to leave out Thebe, whose script raises an error on every page.
    extensions:
      - jupyter_book
      - myst_nb
      - sphinx.ext.autodoc
      - sphinx.ext.napoleon
      - sphinx_book_theme
      - sphinx_comments
      - sphinx_copybutton
      - sphinx_design
      - sphinx_external_toc
      - sphinx_togglebutton
      - sphinxcontrib.bibtex
      - lib.book.pages
      - lib.book.reference
      - lib.book.verdicts
    include_patterns: ["chapters/*.md"]
    language: en_GB
    # A failing cell is a warning, which fails the build. Raising instead would hide its traceback.
    nb_execution_show_tb: true
    nb_eval_name_regex: ".+"
    nb_render_markdown_format: myst
    # nb_merge_streams stays off: it doubles text in the saved notebooks, which nbval then rejects.
    myst_heading_anchors: 3
    bibtex_reference_style: round
    bibtex_default_style: plain
    smartquotes_action: qe  # leave the hyphens of --flags alone
    default_role: literal
    autodoc_member_order: bysource
    autodoc_typehints: none
    jblatex_load_imgconverter: false
    jblatex_show_tocs: false
    latex_use_xindy: false
    latex_elements:
      papersize: a4paper
      extraclassoptions: openany,oneside
      preamble: |
        \newenvironment{sphinxVerbatimInput}{}{}
        \newenvironment{sphinxVerbatimOutput}{\small}{\par}
      printindex: ""
      sphinxsetup: verbatimwithframe=false
      fvset: \fvset{fontsize=\footnotesize}
    html_theme_options:
      navbar_persistent: []
