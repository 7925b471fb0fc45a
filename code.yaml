# The code that each step runs, as hashes.
# Written by tubergrade, which replaces any edit. Commit it.
ingest: "35dc14758058dae6"
convert: "b0fac744d371574b"
matte: "7637779e804a4bfb"
split: "a793a58c17540d5f"
augment: "9c8fc0d7ef7c64de"
audit: "78a65f8e042c7d0a"
train_detector:
  small: "3b514ee1ad60c4db"
export_detector: "7eedaab2991cfc45"
evaluate_detector: "0983ab1a10390137"
train_segmenter:
  small: "2ea77322ba22761c"
export_segmenter: "d87ba5afd13e223a"
evaluate_segmenter: "31fce8f4755432db"
compare: "90c086825f72b828"
