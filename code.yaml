# The code that each step runs, as hashes.
# Written by tubergrade, which replaces any edit. Commit it.
ingest: "8eac636faed931e6"
convert: "5fbe655e2a4929a3"
matte: "1a382a589dec82af"
split: "ba044888ab0cdd92"
augment: "a8e9064600ebe7f1"
audit: "4b88a6356732db6a"
train_detector:
  small: "49c7ba0035e7bf00"
export_detector: "fe152be54fd817d0"
evaluate_detector: "a653ab44413f18b7"
train_segmenter:
  small: "58c270435d88170e"
export_segmenter: "93a7e92e694ef1ba"
evaluate_segmenter: "abe71f9e75df7031"
compare: "1f73045f86e81040"
