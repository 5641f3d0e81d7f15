name: napari-elastic-am
display_name: Elastic AM
categories: [Segmentation, Measurement]
contributions:
  commands:
    - id: napari-elastic-am.segment
      title: Segment
      python_name: napari_elastic_am.widgets.segment:SegmentWidget
    - id: napari-elastic-am.heads
      title: Generate MR-like heads
      python_name: napari_elastic_am.layers.sample:sample_layers
  widgets:
    - command: napari-elastic-am.segment
      display_name: Segment
  sample_data:
    - command: napari-elastic-am.heads
      key: heads
      display_name: Generated MR heads, five outlined
  menus:
    napari/layers/segment:
      - command: napari-elastic-am.segment
