# The code and the libraries of each step, as hashes. tubergrade replaces any edit. Commit it.
ingest: cc2cf11a2009b46e
convert: c3af9fffadd64414
matte: 04d1fe9b4012e4a0
split: f65e33299b7e5951
augment: 9b8f5384d0f8a51f
scenes: a5490cac49e793b6
audit: c69d8e0cd47df3fa
train_detector:
  small: 9e5df10d7bc0c1ac
export_detector: 1e3c0eda16895103
evaluate_detector: 647f97b51730873a
train_segmenter:
  small: bfd96f51d0124515
export_segmenter: a602fd79799a581c
evaluate_segmenter: 6624336c87e0eb0f
compare: 753195f5931aeb66
study: {}
