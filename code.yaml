# The code and the libraries of each step, as hashes. tubergrade replaces any edit. Commit it.
ingest: cc48c7f15a4a4f19
convert: 17809cba5237ce30
matte: 9e395504f56c69dd
split: cddaedf159bc85ef
augment: 167d693cdf83ab24
audit: 01f24189727f4656
train_detector:
  small: 6546c03b50375a81
export_detector: 3d91f7726038a16f
evaluate_detector: 288df5b9f7da2888
train_segmenter:
  small: 10a2d4ae629f6a61
export_segmenter: 71a02e168d5e6d61
evaluate_segmenter: cb726207036fd841
compare: a3bd56dd3fbcd680
study: {}
