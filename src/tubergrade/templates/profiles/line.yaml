train_detector:
  small:
    model: timm-yolo
    backbone: mobilenetv3_large_100.ra_in1k
    pretrained: true
    image_size: 256
    epochs: 10
    lr: 0.002
    backbone_lr_share: 0.25
    weight_decay: 0.05
    class_loss: 1.0
    zoom: 0.3
    classifier:  # gives each tuber its class from its own crop
      backbone: mobilenetv3_large_100.ra_in1k
      image_size: 128
      epochs: 14

train_segmenter:
  small:
    model: timm-unet
    backbone: mobilenetv3_small_100.lamb_in1k
    pretrained: true
    image_size: 384
    shrink_to_tubers: true
    epochs: 28
    outline_epochs: 10  # these two instead, if there are no defect masks
    outline_size: 160
    swap_ground: 0.8
    tubers_per_epoch: 1500
    batch_size: 8
    lr: 0.003

scenes:
  count: 2400  # tables that are laid out from the training tubers, for a detector with a classifier
