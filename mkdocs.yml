site_name: Elastic AM
site_description: Learn a structure from a few annotated images, and segment the rest on a CPU.
use_directory_urls: false  # so that the site can be read straight from the disk
exclude_docs: /pictures/

theme:
  name: readthedocs
  highlightjs: false  # it would be fetched from the network

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - Start here: index.md
  - Tutorials:
      - From MR slices to a group difference: tutorial-mr.md
      - From a TPS file to a classification: tutorial-tps.md
  - Widgets:
      - Segment: segment.md
      - Review: review.md
      - Project: projects.md
      - Template: templates.md
      - Annotate: annotate.md
      - Build: build.md
      - Modes: modes.md
      - Shape Space: shape-space.md
  - Jobs:
      - Volumes: volumes.md
      - Tracking: tracking.md
      - Measurements: measurements.md
      - Evaluating: evaluate.md
      - Batches and clusters: batches.md
      - Shape statistics: statistics.md
      - Appearance models: appearance.md
  - Reference:
      - Commands: commands.md
      - Python: python.md
      - Images, masks and results: files.md
      - Landmark files: landmarks.md
      - Limits: limits.md
      - Coming from the AAMToolbox: toolbox.md
  - Background:
      - The method: method.md
      - Benchmarks: benchmarks.md
      - Architecture: architecture.md
