train_detector:
  paper:  # the recipe of doi:10.3389/fpls.2025.1527508
    model: yolov5s-ca-aa
    pretrained: false  # or name a file of COCO weights, as in `weights: yolov5su.pt`
    image_size: 640
    min_tuber_size: 0
    epochs: 100
    batch_size: 16
    optimizer: SGD
    lr: 0.01
    momentum: 0.937
    weight_decay: 0.0005
    mosaic: 1.0
    zoom: 0.5
    box_loss: alpha-iou
    alpha: 3

train_segmenter:
  paper:  # the network of doi:10.3390/agronomy13102503; that paper gives no recipe, so this one is tubergrade's
    model: unet-vgg-cbam
    pretrained: true
    image_size: 512
    epochs: 50
    tubers_per_epoch: 2000
    batch_size: 4
    lr: 0.0001
