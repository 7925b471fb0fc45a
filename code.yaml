# The code and the libraries of each step, as hashes. tubergrade replaces any edit. Commit it.
ingest: b7a189aa31daeeec
convert: 6922a885d9c3671b
matte: 2f8bc53c1df2cf62
split: 1586e6cf400eb1bb
augment: 394363f9625502d5
scenes: f3cb42dd68a5f2cf
audit: a738288e48a752db
train_detector:
  small: 44c5f7fe14981dac
export_detector: d91e9e2b21014b03
evaluate_detector: 87a0eaf831820684
train_segmenter:
  small: f967f25574a71bf7
export_segmenter: 4f4c4783ac56a4ee
evaluate_segmenter: 3787c2e75ad23c72
compare: f1abbba12b983543
study: {}
