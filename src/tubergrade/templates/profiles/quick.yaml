train_detector:
  small:
    model: timm-yolo
    backbone: mobilenetv3_large_100.ra_in1k
    pretrained: true
    image_size: 256
    epochs: 5
    batch_size: 8
    lr: 0.002
    backbone_lr_share: 0.35
    class_loss: 1.0
    classifier:  # gives each tuber its class from its own crop
      backbone: mobilenetv3_large_100.ra_in1k
      image_size: 128
      epochs: 4
      tubers_per_epoch: 2000

train_segmenter:
  small:
    model: timm-unet
    backbone: mobilenetv3_small_100.lamb_in1k
    pretrained: true
    image_size: 192
    epochs: 6
    tubers_per_epoch: 1500
    batch_size: 8
    lr: 0.004

scenes:
  count: 500  # tables that are laid out from the training tubers, for a detector with a classifier
