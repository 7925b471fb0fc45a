# The code that each step runs, as hashes.
# Written by tubergrade, which replaces any edit. Commit it.
ingest: "b75d0508c6cb19e5"
convert: "c44a50789184e078"
matte: "78bf49ee5d089aab"
split: "0b7e4649eb81853c"
augment: "9b845799fe4f13e9"
audit: "63dbec26458954be"
train_detector:
  small: "f5bb5233ccf821ab"
export_detector: "6dcdb4704731edb1"
evaluate_detector: "705b6aa2917a6a67"
train_segmenter:
  small: "098624e155391746"
export_segmenter: "14cc6a2d8c5ba997"
evaluate_segmenter: "728f2529018a790b"
compare: "c5791a2c4bcfb775"
study: {}
