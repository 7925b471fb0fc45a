# The code and the libraries of each step, as hashes. tubergrade replaces any edit. Commit it.
ingest: 70d30d875bddb722
convert: c7f6686d7da9b945
matte: 13ddf0cede790c37
split: d7d8dcd7bd5336ac
augment: 256078693a6a0539
scenes: 0da4a93a962a2f99
audit: aa9210c5b07c891d
train_detector:
  small: c4375ae018135e8c
export_detector: fd67579405264a16
evaluate_detector: e3b35e181a040a20
train_segmenter:
  small: 98cceb1a2665011e
export_segmenter: 8ceda1ae18006e62
evaluate_segmenter: 356f3d47d1bf8be5
compare: 48fdca013c46bf42
study: {}
