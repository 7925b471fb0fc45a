# The code and the libraries of each step, as hashes. tubergrade replaces any edit. Commit it.
ingest: fc04e783a331b567
convert: 72798eb1e87e0ee9
matte: 085ba9654ce50a33
split: ef2f57f7c6d95f40
augment: 81cd58623a351782
audit: db57ba5a479b5eb9
train_detector:
  small: 3aac6a16b6e97e6b
export_detector: 95ae344de2585553
evaluate_detector: 226c0fc1ec158e84
train_segmenter:
  small: 0655c79aa7b868ce
export_segmenter: 2aa4155c9455dd91
evaluate_segmenter: 61d8481a9cebea01
compare: 0e4d6fb3178a647c
study: {}
