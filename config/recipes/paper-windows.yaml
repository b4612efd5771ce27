# paper.yaml on windows of the refiner's size, at a budget that a CPU can give each run of a study.
task: segmenter
design:
  scout: {widths: [16, 32, 64, 128, 256], join: probabilities}
data:
  - {window: 32}
crop: 32
batch: 16
augment: {basic: false, zoom: 0, tone: 0, clutter: 0, noise: 0, sky: 0, paste: 0, large: 0, sun: 0, defects: 0}
loss: {sls: 1, iou: 0, entropy: 0, coarse: 1}
schedule:
  {steps: 250, rounds: 1, optimiser: adagrad, rate: 0.05, warm_up: 0, cool_down: 0, weight_decay: 0, clip: null, average: 1}
