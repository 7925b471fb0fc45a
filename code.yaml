# The code that each step runs, as hashes.
# Written by tubergrade, which replaces any edit. Commit it.
ingest: "b75d0508c6cb19e5"
convert: "c44a50789184e078"
matte: "78bf49ee5d089aab"
split: "0b7e4649eb81853c"
augment: "9b845799fe4f13e9"
audit: "63dbec26458954be"
train_detector:
  small: "ed8c8cc1901eb6c2"
export_detector: "a10517bbb621d282"
evaluate_detector: "384d638815f7bdeb"
train_segmenter:
  small: "78441fd8f4fcd7e5"
export_segmenter: "9a2311733e1de115"
evaluate_segmenter: "93762c91eeccc1f4"
compare: "c5791a2c4bcfb775"
study: {}
