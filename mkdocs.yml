site_name: ascan
site_description: Running computations on arrays
site_dir: build/site
use_directory_urls: false
exclude_docs: /site/*.py
watch: [README.md, CHANGELOG.md, python]

strict: true
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

# The hook adds index.md, changelog.md and tour.md, and a page for each name in functions.md.
hooks: [docs/site/pages.py]
nav:
  - Home: index.md
  - Guide:
      - Tour: tour.md
      - Recipes: recipes.md
      - Windows and weights: windows.md
      - Totals: totals.md
      - A step of your own: steps.md
      - Streams: streams.md
      - Containers: containers.md
      - Porting: porting.md
  - Reference:
      - Shared rules: reference.md
      - Functions: functions.md
      - Accuracy: accuracy.md
      - Performance: performance.md
      - Changelog: changelog.md
  - Contributing:
      - Architecture: architecture.md
      - Development: development.md

theme:
  name: material
  font: false
  features:
    - content.code.copy
    - navigation.footer
    - navigation.tabs
    - search.highlight
extra_css: [site/style.css]

markdown_extensions:
  - attr_list
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
      # The anchors that git hosts make, so that one link serves both.
      slugify: !!python/object/apply:pymdownx.slugs.slugify { kwds: { case: lower } }

plugins:
  - search:
      # So "median" finds rolling_median.
      separator: '[\s\-_.,:=()\[\]"/]+'
  - mkdocstrings:
      handlers:
        python:
          paths: [python]
          options:
            extensions: [docs/site/docstrings.py]
            docstring_style: numpy
            docstring_options: { warn_missing_types: false }
            docstring_section_style: list
            filters: ["!^_"]
            heading_level: 1
            line_length: 1000 # The style sheet wraps signatures.
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_root_heading: true
            show_source: false
