# The code and the libraries of each step, as hashes. tubergrade replaces any edit. Commit it.
ingest: 590b898e85c07629
convert: f75842a89e6a184b
matte: 829695a5ae97cc0c
split: 54e4159e941b63e5
augment: 9994c86299a850cb
scenes: 1b79e09d60822f75
audit: 91d5630ec5c44435
train_detector:
  small: d32d34233e8ac6e0
export_detector: a350c0a007e34c75
evaluate_detector: 06ca756896b5e6d4
train_segmenter:
  small: 8e5099646224f5f3
export_segmenter: 1a90a20d52c3ce64
evaluate_segmenter: 363b374d2ed8ff7f
compare: 2632b67b1b067307
study: {}
