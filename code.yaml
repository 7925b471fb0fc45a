# The code and the libraries of each step, as hashes. tubergrade replaces any edit. Commit it.
ingest: cc2cf11a2009b46e
convert: c3af9fffadd64414
matte: 04d1fe9b4012e4a0
split: f65e33299b7e5951
augment: 9b8f5384d0f8a51f
scenes: a5490cac49e793b6
audit: c69d8e0cd47df3fa
train_detector:
  small: e703eaeca2eaee9b
export_detector: f27f9a638f967b14
evaluate_detector: 5edb2481cc01ddc6
train_segmenter:
  small: bfd96f51d0124515
export_segmenter: e87cb4899934eae7
evaluate_segmenter: f081364ef4020166
compare: 238b0b244f13b6bf
study: {}
