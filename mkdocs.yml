site_name: suffrage
site_description: Classifiers that a person can read
use_directory_urls: false
strict: true
theme:
  name: material
  font: false  # it would be loaded from the network
  features: [navigation.sections, navigation.footer, content.code.copy]
extra_css: [manual.css]
extra_javascript: [manual.js]
markdown_extensions:
  - toc: {permalink: true}
  - pymdownx.highlight
  - pymdownx.superfences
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
            docstring_section_style: list
            docstring_options: {warn_unknown_params: false}
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            show_bases: false
            inherited_members: true
            heading_level: 3
            filters: ["!^_", "!_in$", "!^(check_.*|all_limits|limits|model_of|trained_on|without_unused)$"]
nav:
  - Start: index.md
  - Tutorials: [tutorials/table.md, tutorials/sounds.md, tutorials/thesis.md, tutorials/deap.md]
  - Learn a model: [your-data.md, scorecards.md, fuzzy-rules.md, methods.md, formulas.md, recall.md, sounds.md]
  - Check and use it: [validation.md, review.md, constraints.md, editing-rules.md, model-page.md, exports.md]
  - Run a study: [grids.md, results.md, mlflow.md, operators.md]
  - Reference:
      - reference/commands.md
      - reference/python.md
      - reference/tables.md
      - reference/predicting.md
      - reference/points.md
      - reference/methods.md
      - reference/formulas.md
      - reference/thresholds.md
      - reference/sounds.md
      - reference/validation.md
      - reference/review.md
      - reference/constraints.md
      - reference/written-rules.md
      - reference/model-page.md
      - reference/exports.md
      - reference/grids.md
      - reference/results.md
      - reference/mlflow.md
      - reference/operators.md
      - reference/searches.md
  - Background: [benchmarks.md, architecture.md]
