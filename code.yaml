# The code and the libraries of each step, as hashes. tubergrade replaces any edit. Commit it.
ingest: 15bc0f1ba27a070e
convert: 5fabff2a02bdeca3
matte: 738dcf80e379630a
split: 5e782302404e61f1
augment: f5c7dd3219094e8c
scenes: 68cdc70a08ff8ca1
audit: ae1cf326d507f856
train_detector:
  small: d32d34233e8ac6e0
export_detector: a350c0a007e34c75
evaluate_detector: 0df19a19b42bd496
train_segmenter:
  small: 8e5099646224f5f3
export_segmenter: 1a90a20d52c3ce64
evaluate_segmenter: c12c1a1842666a66
compare: 1a94030a41b3e317
study: {}
