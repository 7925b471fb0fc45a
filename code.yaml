# The code that each step runs, as hashes.
# Written by tubergrade, which replaces any edit. Commit it.
ingest: "e641890e2553cf08"
convert: "fefb09eb56572d1a"
matte: "886e573b1bdc9391"
split: "c2e3cad11ab55030"
augment: "eebe3945e8867874"
audit: "83db216559e27799"
train_detector:
  small: "9b4bc42047cafb3a"
export_detector: "6f9f6e5e4c1d4108"
evaluate_detector: "9886945c518db085"
train_segmenter:
  small: "16d91120c94d2629"
export_segmenter: "82ed6f972513a99c"
evaluate_segmenter: "9e16a12e16d46962"
compare: "3303b3a6e464cd83"
