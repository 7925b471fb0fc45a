# The code that each step runs, as hashes.
# Written by tubergrade, which replaces any edit. Commit it.
ingest: "e641890e2553cf08"
convert: "fefb09eb56572d1a"
matte: "d871658699f1abce"
split: "c2e3cad11ab55030"
augment: "eebe3945e8867874"
audit: "83db216559e27799"
train_detector:
  small: "f91637c16ae484f2"
export_detector: "46aa059e9b5464c5"
evaluate_detector: "aed3e72ea84b91e8"
train_segmenter:
  small: "52a5b8ef39d910ac"
export_segmenter: "b0786cd2400672dd"
evaluate_segmenter: "94abd2d8a1d3abe2"
compare: "d30c04e509e1fe2e"
