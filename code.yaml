# The code that each step runs, as hashes.
# Written by tubergrade, which replaces any edit. Commit it.
ingest: "6bdf740440035c30"
convert: "71028951098f5ca3"
matte: "6155c9923ea8b405"
split: "2d92ed612f7f12ca"
augment: "23f00c400ad1b3d7"
audit: "600d989e855dc880"
train_detector:
  small: "1ffec61673d38daf"
export_detector: "5ce8d19267668184"
evaluate_detector: "87933bd51f2279eb"
train_segmenter:
  small: "16b8771d3e9af30a"
export_segmenter: "7955c88e58ab3e27"
evaluate_segmenter: "05c62cabd8703527"
compare: "c8efd4d13b311bc1"
