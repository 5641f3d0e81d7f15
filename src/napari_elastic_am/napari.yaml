name: napari-elastic-am
display_name: Elastic AM
categories: [Segmentation, Annotation, Measurement, IO]
contributions:
  commands:
    - id: napari-elastic-am.segment
      title: Segment
      python_name: napari_elastic_am.widgets.segment:SegmentWidget
    - id: napari-elastic-am.review
      title: Review
      python_name: napari_elastic_am.widgets.review.widget:ReviewWidget
    - id: napari-elastic-am.project
      title: Project
      python_name: napari_elastic_am.widgets.project.widget:ProjectWidget
    - id: napari-elastic-am.shape_space
      title: Shape Space
      python_name: napari_elastic_am.widgets.shape_space.widget:ShapeSpaceWidget
    - id: napari-elastic-am.template
      title: Template
      python_name: napari_elastic_am.widgets.template.widget:TemplateWidget
    - id: napari-elastic-am.annotate
      title: Annotate
      python_name: napari_elastic_am.widgets.annotate.widget:AnnotateWidget
    - id: napari-elastic-am.build
      title: Build
      python_name: napari_elastic_am.widgets.build.widget:BuildWidget
    - id: napari-elastic-am.modes
      title: Modes
      python_name: napari_elastic_am.widgets.modes.widget:ModesWidget
    - id: napari-elastic-am.heads
      title: Generate MR-like heads
      python_name: napari_elastic_am.layers.sample:sample_layers
    - id: napari-elastic-am.volumes
      title: Generate MR-like volumes
      python_name: napari_elastic_am.layers.sample:volume_sample_layers
    - id: napari-elastic-am.read
      title: Open images as Elastic AM's commands see them
      python_name: napari_elastic_am.layers.reader:get_reader
    - id: napari-elastic-am.read_landmarks
      title: Open landmarks
      python_name: napari_elastic_am.layers.landmark_reader:get_reader
    - id: napari-elastic-am.write_mask
      title: Save labels on their image's grid
      python_name: napari_elastic_am.layers.reader:write_mask
  readers:
    - command: napari-elastic-am.read
      accepts_directories: true
      filename_patterns: ["*.nii", "*.nii.gz", "*.dcm", "*.ima", "*.tif", "*.tiff", "*.jpg", "*.jpeg", "*.png", "*elastic-am.json"]
    - command: napari-elastic-am.read_landmarks
      filename_patterns: ["*.tps", "*.nts", "*.dta", "*.pts", "*.ljson", "*.asf", "*.fcsv", "*.json", "*.roi", "*.zip", "*.xml", "*.csv", "*.tsv", "*.txt", "*.xlsx", "*.xlsm"]
  writers:
    - command: napari-elastic-am.write_mask
      display_name: NIfTI mask on the image's grid
      layer_types: [labels]
      filename_extensions: [".nii.gz"]
  widgets:
    - command: napari-elastic-am.segment
      display_name: Segment
    - command: napari-elastic-am.review
      display_name: Review
    - command: napari-elastic-am.project
      display_name: Project
    - command: napari-elastic-am.template
      display_name: Template
    - command: napari-elastic-am.annotate
      display_name: Annotate
    - command: napari-elastic-am.build
      display_name: Build
    - command: napari-elastic-am.modes
      display_name: Modes
    - command: napari-elastic-am.shape_space
      display_name: Shape Space
  sample_data:
    - command: napari-elastic-am.heads
      key: heads
      display_name: Generated MR heads, five outlined
    - command: napari-elastic-am.volumes
      key: volumes
      display_name: Generated MR volumes, four labelled
  menus:
    napari/layers/annotate:
      - command: napari-elastic-am.template
      - command: napari-elastic-am.annotate
      - command: napari-elastic-am.review
    napari/layers/measure:
      - command: napari-elastic-am.build
      - command: napari-elastic-am.modes
      - command: napari-elastic-am.shape_space
    napari/layers/segment:
      - command: napari-elastic-am.segment
