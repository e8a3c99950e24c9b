site_name: suffrage
site_description: Classifiers that a person can read
use_directory_urls: false
strict: true
theme:
  name: readthedocs
  highlightjs: false  # it would be loaded from the network
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            extensions: [scripts/reference_docstrings.py]
            docstring_style: numpy
            docstring_options: {warn_unknown_params: false}
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            show_bases: false
            inherited_members: true
            heading_level: 3
            filters: ["!^_", "!_in$", "!^(check_.*|all_limits|limits|model_of|trained_on|without_unused)$"]
nav:
  - index.md
  - Tutorials: [tutorials/table.md, tutorials/sounds.md, tutorials/thesis.md]
  - Models:
      - your-data.md
      - validation.md
      - fuzzy-rules.md
      - formulas.md
      - recall.md
      - review.md
      - editing-rules.md
      - model-page.md
      - exports.md
      - sounds.md
  - Studies: [grids.md, results.md, mlflow.md, operators.md]
  - Background: [methods.md, benchmarks.md, architecture.md]
  - Reference: [reference/python.md, reference/commands.md]
