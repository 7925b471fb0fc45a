# The code and the libraries of each step, as hashes. tubergrade replaces any edit. Commit it.
ingest: 5daf6bf73ae19bd9
convert: 65508888a9c09706
matte: dc2805dba572ec61
split: 1e8d9afa66ceb79f
augment: 30de8c3e102b92ed
scenes: 10ca1fd2930f0aba
audit: 927643f4c844e9d8
train_detector:
  small: 1bb47334f11549e5
export_detector: f68479d5c08ea57e
evaluate_detector: 0e7cac987bb26bfa
train_segmenter:
  small: 4931993e40c1a981
export_segmenter: 35b55678a14619da
evaluate_segmenter: 9b2bb792978af3c7
compare: 2177bdcf5c0ae47d
study: {}
