# The code and the libraries of each step, as hashes. tubergrade replaces any edit. Commit it.
ingest: cc2cf11a2009b46e
convert: c3af9fffadd64414
matte: 04d1fe9b4012e4a0
split: 5fbb95eb9de85b18
augment: 1528bc8cc16227d6
scenes: df9eecbe99a751c3
audit: c69d8e0cd47df3fa
train_detector:
  small: 1fb3ee3e89bbe95e
export_detector: 9369d88765d70043
evaluate_detector: 85eb1410ad54cc93
train_segmenter:
  small: fa29a6cc29d3c469
export_segmenter: 03ae80db8853fa48
evaluate_segmenter: 9188dcfe56c457b6
compare: a6358d560156a6b2
study: {}
