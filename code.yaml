# The code that each step runs, as hashes.
# Written by tubergrade, which replaces any edit. Commit it.
ingest: "0d882fca9ae5457c"
convert: "da6aac54d7070e9f"
matte: "e82335193737a157"
split: "930cfdb94ec18cb5"
augment: "f9f579acbcae34d7"
audit: "0293514d1b246660"
train_detector:
  small: "9a9a122791ed72c4"
export_detector: "95bd4b429e2f3d67"
evaluate_detector: "7744688498a87cab"
train_segmenter:
  small: "11d8243ecc2f5ae6"
export_segmenter: "4b0abb3c52684686"
evaluate_segmenter: "a0328914fb3c5754"
compare: "59b73e04e9d97584"
