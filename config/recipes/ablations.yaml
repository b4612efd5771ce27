# A study for `ir-training ablate`: the paper's ablations and its comparison of losses, as changes to paper.yaml.
idna-unet: {}
no-dnim:
  design: {scout: {nested: false}}
no-bfpfm:
  design: {scout: {fusion: none}}
soft-iou:
  loss: &soft_iou {sls: 0, iou: 1}
dnanet-sls:
  design: &dnanet {scout: {attention: cbam, fusion: concat, multiscale: false}}
dnanet-soft-iou:
  design: *dnanet
  loss: *soft_iou
mshnet-sls:
  design: &mshnet {scout: {attention: cbam, fusion: none, nested: false}}
mshnet-soft-iou:
  design: *mshnet
  loss: *soft_iou
