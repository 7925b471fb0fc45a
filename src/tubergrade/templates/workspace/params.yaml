# Each section configures the step with its name. After an edit, `tubergrade run` redoes only what it affects.
format: 3

convert:
  classes: []  # a tuber's conditions; the first `tubergrade add` fills them in
  defects: []  # the kinds of defect in masks, in the order of their values 2, 3, ...
  aliases: {}  # other spellings, as in {rotten: rot}
  batches: {}  # as in {day1: {encoding: gbk, drawn_on: stored}}
  max_set_aside: 0.05  # a batch with a larger share of faulty files blocks training

matte:
  tuber_side: 256  # a larger tuber is matted on a copy this many pixels long

split:
  seed: 0
  shares: [3, 1, 1]  # training, validation, test
  group_pattern: null  # keeps photos together by a part of their names, as in 'tuber(\d+)_'
  group_column: null  # or by a column of metadata.csv
  trust_folders: false  # whether a batch's own train/, valid/ and test/ folders decide

augment:
  seed: 0
  copies: [brightness, contrast, flip, blur]

# Each entry is a variant: add another beside it to compare them. `tubergrade models` lists the models.
# PROFILE

export_detector:
  int8: true  # if validation shows that it costs under one point

# A new model replaces the champion only if, on validation, it is no worse overall and within these.
promote:
  max_drop: 0.05  # of any figure of the whole model; a smaller loss is refused too, if it is beyond noise
  max_recall_drop: 0.1  # of any class's recall, and of any kind of defect's IoU
  min_first_map: 0.1  # the floor for the first model, which has no champion to be held against
  max_ms: null  # to find the tubers in a photo and measure one; 22 keeps up with 45 frames a second

# A starting point, not an official standard. Changing these retrains nothing.
grade:
  # The best grade that each class can get: pass, review, downgrade, reject or foreign. `tubergrade add` proposes them.
  classes: {}
  downgrade_above: 0.05  # of the visible surface
  reject_above: 0.1
  # A kind's own limits, tighter or looser, as in scab: {downgrade_above: 0.3, reject_above: 0.5}
  defects: {}
  close_class: 0.5  # a tuber is in doubt if a class with a worse grade has this share of the best score
  mm_per_pixel: null
  lot:
    downgrade: 0.1  # the largest shares of a lot's tubers
    reject: 0.02
    foreign: 0.05  # with more stones and clods than this, a person looks
    min_tubers: 50  # a smaller lot cannot pass
    allow_empty_photos: false  # true for a rig that also photographs empty trays
