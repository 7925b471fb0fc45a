# The code and the libraries of each step, as hashes. tubergrade replaces any edit. Commit it.
ingest: cc2cf11a2009b46e
convert: c3af9fffadd64414
matte: 04d1fe9b4012e4a0
split: f65e33299b7e5951
augment: 9b8f5384d0f8a51f
scenes: accf14bfe777faad
audit: c69d8e0cd47df3fa
train_detector:
  small: d750548f00b341fe
export_detector: 060d3817cef9d8d1
evaluate_detector: 647f97b51730873a
train_segmenter:
  small: e3c290d2b3487a15
export_segmenter: a602fd79799a581c
evaluate_segmenter: 6624336c87e0eb0f
compare: 753195f5931aeb66
study: {}
