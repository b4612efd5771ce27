# The first of the shipped segmenter's three recipes: teaches the first release's scout cold targets, and keeps the rest.
# Run it in the repository's root. --data is the folder that holds the five public sets.
task: segmenter
start: test/formats/0.1.0/segmenter.safetensors
design:
  scout: {widths: [32, 32, 64, 64], stride: 4, slim: [1, 1, 2, 2], nested: false}
  refiner: {widths: [16, 32, 64]}
  cold: true
frozen: [refiner]
imitate: true
data:
  - {folder: IRSTD-1k, share: 0.34, credit: "IRSTD-1k (Zhang et al., CVPR 2022; MIT)"}
  - {folder: NUDT-SIRST, share: 0.28, credit: "NUDT-SIRST (Li et al., IEEE TIP 2023; no licence stated)"}
  - {folder: NUAA-SIRST, share: 0.12, credit: "NUAA-SIRST (Dai et al., WACV 2021; no licence stated)"}
  - {folder: empty-scenes, share: 0.14, run: 3, empty: true, credit: "SIRST-V2 backgrounds (Dai et al., IEEE TGRS 2023; no licence stated)"}
  - {folder: halmstad, share: 0.12, run: 4, every: 50, credit: "Halmstad drone detection (Svanström et al., 2021; CC0), with model-labelled masks"}
crop: 160
batch: 12
frozen_norms: true
augment: {sky: 0.12, paste: 0.45, large: 0, cold: 0.75, negated: 0.1, clutter: 0}
schedule: {steps: 9000, rounds: 1, rate: 4e-4, cool_down: 0.8, weight_decay: 0, average: 400}
