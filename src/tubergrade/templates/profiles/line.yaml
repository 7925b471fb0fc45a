train_detector:
  small:
    model: timm-yolo
    backbone: mobilenetv3_large_100.ra_in1k
    pretrained: true
    image_size: 256
    epochs: 8  # with only a few hundred photos, try three times as many
    lr: 0.002
    backbone_lr_share: 0.25
    weight_decay: 0.05
    class_loss: 1.0
    mosaic: 0.3
    zoom: 0.4

train_segmenter:
  small:
    model: timm-unet
    backbone: mobilenetv3_small_100.lamb_in1k
    pretrained: true
    image_size: 384
    shrink_to_tubers: true
    epochs: 28
    outline_epochs: 4  # instead, if there are no defect masks
    tubers_per_epoch: 1500
    batch_size: 8
    lr: 0.003
