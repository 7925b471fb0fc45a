# The code that each step runs, as hashes.
# Written by tubergrade, which replaces any edit. Commit it.
ingest: "b75d0508c6cb19e5"
convert: "c44a50789184e078"
matte: "78bf49ee5d089aab"
split: "0b7e4649eb81853c"
augment: "9b845799fe4f13e9"
audit: "63dbec26458954be"
train_detector:
  small: "2d50b5331679248e"
export_detector: "5a7dea3248d7828f"
evaluate_detector: "384d638815f7bdeb"
train_segmenter:
  small: "b52a93daf49c887c"
export_segmenter: "f6519737fd2e2bff"
evaluate_segmenter: "93762c91eeccc1f4"
compare: "c5791a2c4bcfb775"
study: {}
