# The code and the libraries of each step, as hashes. tubergrade replaces any edit. Commit it.
ingest: 15bc0f1ba27a070e
convert: 5fabff2a02bdeca3
matte: 738dcf80e379630a
split: 5e782302404e61f1
augment: f5c7dd3219094e8c
scenes: 68cdc70a08ff8ca1
audit: 86fdee11c3a9aa7c
train_detector:
  small: d32d34233e8ac6e0
export_detector: a350c0a007e34c75
evaluate_detector: c4b3c931fa2f5030
train_segmenter:
  small: 8e5099646224f5f3
export_segmenter: 1a90a20d52c3ce64
evaluate_segmenter: 78a360ce147bb699
compare: 499f050886df0b19
study: {}
