# tubergrade writes the stages that run `tubergrade step`, and leaves all others as they are. Commit it.
stages:
  ingest:
    foreach: []
    do:
      desc: List every file of a batch, and decode and hash each photo.
      cmd: tubergrade step ingest@${item}
      deps:
      - data/raw/${item}
      params:
      - code.yaml:
        - ingest
      outs:
      - data/ingest/${item}
  convert:
    foreach: []
    do:
      desc: Read a batch's labels as samples, and account for every file.
      cmd: tubergrade step convert@${item}
      deps:
      - data/ingest/${item}/manifest.json
      params:
      - convert
      - code.yaml:
        - convert
      outs:
      - data/convert/${item}
  matte:
    foreach: []
    do:
      desc: 'Give each tuber an outline: the one in its label, or else one that is matted inside its box.'
      cmd: tubergrade step matte@${item}
      deps:
      - data/ingest/${item}/manifest.json
      - data/convert/${item}/manifest.json
      params:
      - matte
      - code.yaml:
        - matte
      outs:
      - data/matte/${item}
  split:
    desc: Assign each photo to training, validation or test. Copies stay together, and new photos move no old one.
    cmd: tubergrade step split
    deps: []
    params:
    - split
    - code.yaml:
      - split
    outs:
    - data/split
    - splits.csv:
        cache: false
        persist: true
  augment:
    desc: "Write each training photo with the paper's four copies: brightness, contrast, flip and blur."
    cmd: tubergrade step augment
    deps:
    - data/split/manifest.json
    params:
    - augment
    - code.yaml:
      - augment
    outs:
    - data/augment:
        persist: true
  scenes:
    desc: Cut the training tubers out, and lay them on random grounds in any number and size.
    cmd: tubergrade step scenes
    deps:
    - data/split/manifest.json
    params:
    - scenes
    - code.yaml:
      - scenes
    outs:
    - data/scenes
  audit:
    desc: Write a page about the dataset and what is wrong with it, and warn of a batch that is unlike the others.
    cmd: tubergrade step audit
    deps:
    - data/split/manifest.json
    - data/augment/manifest.json
    params:
    - code.yaml:
      - audit
    outs:
    - data/audit
  train_detector:
    foreach: ${train_detector}
    do:
      desc: 'Train one detector on the boxes: a network that finds and classes tubers, or one for each of those.'
      cmd: tubergrade step train_detector@${key}
      deps:
      - data/augment/manifest.json
      - data/scenes/manifest.json
      params:
      - train_detector.${key}
      - code.yaml:
        - train_detector.${key}
      outs:
      - data/train_detector/${key}
  export_detector:
    foreach: ${train_detector}
    do:
      desc: Export a detector as ONNX, in INT8 if that costs little, and choose its threshold on validation.
      cmd: tubergrade step export_detector@${key}
      deps:
      - data/train_detector/${key}/manifest.json
      - data/split/manifest.json
      params:
      - export_detector
      - code.yaml:
        - export_detector
      outs:
      - data/export_detector/${key}
  evaluate_detector:
    foreach: ${train_detector}
    do:
      desc: Score an exported detector on the validation and the test photos, and show its worst mistakes.
      cmd: tubergrade step evaluate_detector@${key}
      deps:
      - data/export_detector/${key}/manifest.json
      - data/split/manifest.json
      - data/audit/manifest.json
      params:
      - code.yaml:
        - evaluate_detector
      outs:
      - data/evaluate_detector/${key}
  train_segmenter:
    foreach: ${train_segmenter}
    do:
      desc: Train one segmenter on the outlines, and on the defect masks if there are any.
      cmd: tubergrade step train_segmenter@${key}
      deps:
      - data/augment/manifest.json
      params:
      - train_segmenter.${key}
      - code.yaml:
        - train_segmenter.${key}
      outs:
      - data/train_segmenter/${key}
  export_segmenter:
    foreach: ${train_segmenter}
    do:
      desc: Export a segmenter as ONNX, and choose its threshold for defects on validation.
      cmd: tubergrade step export_segmenter@${key}
      deps:
      - data/train_segmenter/${key}/manifest.json
      - data/split/manifest.json
      params:
      - code.yaml:
        - export_segmenter
      outs:
      - data/export_segmenter/${key}
  evaluate_segmenter:
    foreach: ${train_segmenter}
    do:
      desc: Score an exported segmenter in the labelled boxes, and show its worst mistakes.
      cmd: tubergrade step evaluate_segmenter@${key}
      deps:
      - data/export_segmenter/${key}/manifest.json
      - data/split/manifest.json
      - data/audit/manifest.json
      params:
      - code.yaml:
        - evaluate_segmenter
      outs:
      - data/evaluate_segmenter/${key}
  compare:
    desc: Rank the variants on validation, and score the best pair as `grade` runs it.
    cmd: tubergrade step compare
    deps:
    - data/split/manifest.json
    - data/evaluate_detector
    - data/evaluate_segmenter
    params:
    - grade.classes
    - grade.downgrade_above
    - grade.reject_above
    - grade.defects
    - grade.close_class
    - train_detector
    - train_segmenter
    - code.yaml:
      - compare
    outs:
    - data/compare
metrics:
- data/compare/metrics.json
plots:
- train_detector/train_loss:
    x: epoch
    y:
      data/train_detector/small/curve.csv: train_loss
- train_detector/val_loss:
    x: epoch
    y:
      data/train_detector/small/curve.csv: val_loss
- train_detector/val_mAP50:
    x: epoch
    y:
      data/train_detector/small/curve.csv: val_mAP50
- train_segmenter/train_loss:
    x: epoch
    y:
      data/train_segmenter/small/curve.csv: train_loss
- train_segmenter/val_loss:
    x: epoch
    y:
      data/train_segmenter/small/curve.csv: val_loss
- train_segmenter/val_outline_IoU:
    x: epoch
    y:
      data/train_segmenter/small/curve.csv: val_outline_IoU
