# Written by tubergrade, which replaces any edit. Commit it.
stages:
  ingest:
    foreach: []
    do:
      desc: "Every file of a batch, with each photo decoded and hashed"
      cmd: "tubergrade step ingest@${item}"
      deps:
        - "data/raw/${item}"
      params:
        - {"code.yaml": ["ingest"]}
      outs:
        - "data/ingest/${item}"
  convert:
    foreach: []
    do:
      desc: "A batch's labels as samples"
      cmd: "tubergrade step convert@${item}"
      deps:
        - "data/ingest/${item}/manifest.json"
      params:
        - "convert"
        - {"code.yaml": ["convert"]}
      outs:
        - "data/convert/${item}"
  matte:
    foreach: []
    do:
      desc: "Each tuber's outline, from its labels or by matting"
      cmd: "tubergrade step matte@${item}"
      deps:
        - "data/ingest/${item}/manifest.json"
        - "data/convert/${item}/manifest.json"
      params:
        - "matte"
        - {"code.yaml": ["matte"]}
      outs:
        - "data/matte/${item}"
  split:
    desc: "Training, validation and test photos, with copies kept together"
    cmd: "tubergrade step split"
    deps: []
    params:
      - "split"
      - {"code.yaml": ["split"]}
    outs:
      - "data/split"
      - {"splits.csv": {"cache": false, "persist": true}}
  augment:
    desc: "The trainers' images, with the paper's four copies"
    cmd: "tubergrade step augment"
    deps:
      - "data/split/manifest.json"
    params:
      - "augment"
      - {"code.yaml": ["augment"]}
    outs:
      - {"data/augment": {"persist": true}}
  audit:
    desc: "A page about the dataset and what is wrong with it"
    cmd: "tubergrade step audit"
    deps:
      - "data/split/manifest.json"
      - "data/augment/manifest.json"
    params:
      - {"code.yaml": ["audit"]}
    outs:
      - "data/audit"
  train_detector:
    foreach: "${train_detector}"
    do:
      desc: "A trained detector"
      cmd: "tubergrade step train_detector@${key}"
      deps:
        - "data/augment/manifest.json"
      params:
        - "train_detector.${key}"
        - {"code.yaml": ["train_detector.${key}"]}
      outs:
        - "data/train_detector/${key}"
  export_detector:
    foreach: "${train_detector}"
    do:
      desc: "The detector as ONNX, with its threshold from validation"
      cmd: "tubergrade step export_detector@${key}"
      deps:
        - "data/train_detector/${key}/manifest.json"
        - "data/split/manifest.json"
      params:
        - "export_detector"
        - {"code.yaml": ["export_detector"]}
      outs:
        - "data/export_detector/${key}"
  evaluate_detector:
    foreach: "${train_detector}"
    do:
      desc: "The exported detector's scores"
      cmd: "tubergrade step evaluate_detector@${key}"
      deps:
        - "data/export_detector/${key}/manifest.json"
        - "data/split/manifest.json"
        - "data/audit/manifest.json"
      params:
        - {"code.yaml": ["evaluate_detector"]}
      outs:
        - "data/evaluate_detector/${key}"
  train_segmenter:
    foreach: "${train_segmenter}"
    do:
      desc: "A trained segmenter"
      cmd: "tubergrade step train_segmenter@${key}"
      deps:
        - "data/augment/manifest.json"
      params:
        - "train_segmenter.${key}"
        - {"code.yaml": ["train_segmenter.${key}"]}
      outs:
        - "data/train_segmenter/${key}"
  export_segmenter:
    foreach: "${train_segmenter}"
    do:
      desc: "The segmenter as ONNX"
      cmd: "tubergrade step export_segmenter@${key}"
      deps:
        - "data/train_segmenter/${key}/manifest.json"
        - "data/split/manifest.json"
      params:
        - {"code.yaml": ["export_segmenter"]}
      outs:
        - "data/export_segmenter/${key}"
  evaluate_segmenter:
    foreach: "${train_segmenter}"
    do:
      desc: "The exported segmenter's scores"
      cmd: "tubergrade step evaluate_segmenter@${key}"
      deps:
        - "data/export_segmenter/${key}/manifest.json"
        - "data/split/manifest.json"
        - "data/audit/manifest.json"
      params:
        - {"code.yaml": ["evaluate_segmenter"]}
      outs:
        - "data/evaluate_segmenter/${key}"
  compare:
    desc: "All variants in one table, and the best pair scored as a whole"
    cmd: "tubergrade step compare"
    deps:
      - "data/split/manifest.json"
      - "data/evaluate_detector"
      - "data/evaluate_segmenter"
    params:
      - "train_detector"
      - "train_segmenter"
      - "grade.classes"
      - "grade.downgrade_above"
      - "grade.reject_above"
      - "grade.defects"
      - "grade.close_class"
      - {"code.yaml": ["compare"]}
    outs:
      - "data/compare"
metrics:
  - "data/evaluate_detector/small/metrics.json"
  - "data/evaluate_segmenter/small/metrics.json"
  - "data/compare/metrics.json"
plots:
  - {"train_detector/train_loss": {"x": "epoch", "y": {"data/train_detector/small/curve.csv": "train_loss"}}}
  - {"train_detector/val_loss": {"x": "epoch", "y": {"data/train_detector/small/curve.csv": "val_loss"}}}
  - {"train_detector/val_mAP50": {"x": "epoch", "y": {"data/train_detector/small/curve.csv": "val_mAP50"}}}
  - {"train_segmenter/train_loss": {"x": "epoch", "y": {"data/train_segmenter/small/curve.csv": "train_loss"}}}
  - {"train_segmenter/val_loss": {"x": "epoch", "y": {"data/train_segmenter/small/curve.csv": "val_loss"}}}
  - {"train_segmenter/val_outline_IoU": {"x": "epoch", "y": {"data/train_segmenter/small/curve.csv": "val_outline_IoU"}}}
