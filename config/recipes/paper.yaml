# The published IDNA-UNet by the published recipe. --data is one set, such as NUDT-SIRST or IRSTD-1k.
task: segmenter
design:
  scout: {widths: [16, 32, 64, 128, 256], join: probabilities}
data:
  - {resize: 256}
crop: 256
batch: 16
augment: {basic: false, zoom: 0, tone: 0, clutter: 0, noise: 0, sky: 0, paste: 0, large: 0, sun: 0, defects: 0}
loss: {sls: 1, iou: 0, entropy: 0, coarse: 1}
schedule:
  steps: 18000 # 399 epochs of IRSTD-1k's 720 training pictures; 14900 for NUDT-SIRST's 597
  rounds: 20
  optimiser: adagrad
  rate: 0.05
  warm_up: 0
  cool_down: 0
  weight_decay: 0
  clip: null
  average: 1
