site_name: battlebayes
use_directory_urls: false  # The pages then work from disk, and pictures have the same paths as in the repository.
strict: true
exclude_docs: "*.py"
validation:
  anchors: warn
  omitted_files: warn
theme:
  name: material
  font: false
  features: [navigation.sections, content.code.copy]
markdown_extensions:
  - pymdownx.superfences
  - tables
  - toc: {permalink: true}
hooks: [docs/reference/commands_page.py]
plugins:
  - search
  - mkdocs-jupyter: {include: ["*.ipynb"], cache: false, include_source: true, include_requirejs: false, custom_mathjax_url: "data:,"}
  - mkdocstrings:
      handlers:
        python:
          options:
            show_root_heading: true
            show_source: false
            extensions: [docs/api/fence_examples.py]
            show_if_no_docstring: true
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_signature_annotations: true
            line_length: 90
            filters: ["!^_"]
nav:
  - index.md
  - Notebooks:
      - notebooks/tournament.ipynb
      - notebooks/prior.ipynb
      - notebooks/beliefs.ipynb
  - Battleship:
      - browser.md
      - playing.md
      - advice.md
      - beliefs.md
      - priors.md
      - review.md
      - 471.md
  - Bots and tournaments:
      - bots.md
      - measuring.md
      - tournaments.md
      - standings.md
  - Your own game:
      - turns.md
      - tutorial.md
      - tutorial-tracking.md
  - Robots:
      - mapping.md
      - logs.md
      - poses.md
      - exploring.md
  - Pursuit:
      - tag.md
      - tracks.md
  - Video games:
      - knowledge.md
      - yolo.md
      - vgdl.md
  - Reference:
      - glossary.md
      - reference/commands.md
      - files.md
      - Formats and limits:
          - reference/battleship.md
          - reference/bots.md
          - reference/turns.md
          - reference/sensors.md
          - reference/tag.md
          - reference/yolo.md
          - reference/vgdl.md
      - API:
          - api/belief.md
          - api/battleship.md
          - api/tournaments.md
          - api/turns.md
          - api/sensors.md
          - api/tag.md
          - api/yolo.md
      - Benchmarks:
          - benchmarks.md
          - benchmarks/inference.md
          - benchmarks/battleship.md
          - benchmarks/comparisons.md
          - benchmarks/arena.md
          - benchmarks/turns.md
          - benchmarks/mapping.md
          - benchmarks/tag.md
          - benchmarks/knowledge.md
          - benchmarks/yolo.md
      - architecture.md
      - contributing.md
