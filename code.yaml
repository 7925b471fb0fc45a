# The code that each step runs, as hashes.
# Written by tubergrade, which replaces any edit. Commit it.
ingest: "e641890e2553cf08"
convert: "fefb09eb56572d1a"
matte: "886e573b1bdc9391"
split: "c2e3cad11ab55030"
augment: "eebe3945e8867874"
audit: "83db216559e27799"
train_detector:
  small: "e2e9655e9b37252e"
export_detector: "23924d44b1eb5368"
evaluate_detector: "9886945c518db085"
train_segmenter:
  small: "f1a783f4f1c06854"
export_segmenter: "e8bd9ece6869471e"
evaluate_segmenter: "9e16a12e16d46962"
compare: "3303b3a6e464cd83"
