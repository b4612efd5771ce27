# The second of the shipped segmenter's three recipes: adds the judge to what fast-scout.yaml left in runs/scout.
task: segmenter
start: runs/scout/best.safetensors
design:
  scout: {widths: [32, 32, 64, 64], stride: 4, slim: [1, 1, 2, 2], nested: false}
  refiner: {widths: [16, 32, 64]}
  cold: true
  judge: 16
frozen: [scout, refiner]
data:
  - {folder: IRSTD-1k, share: 0.27, credit: "IRSTD-1k (Zhang et al., CVPR 2022; MIT)"}
  - {folder: NUDT-SIRST, share: 0.2, credit: "NUDT-SIRST (Li et al., IEEE TIP 2023; no licence stated)"}
  - {folder: NUAA-SIRST, share: 0.1, credit: "NUAA-SIRST (Dai et al., WACV 2021; no licence stated)"}
  - {folder: empty-scenes, share: 0.33, run: 3, empty: true, credit: "SIRST-V2 backgrounds (Dai et al., IEEE TGRS 2023; no licence stated)"}
  - {folder: halmstad, share: 0.1, run: 4, every: 50, credit: "Halmstad drone detection (Svanström et al., 2021; CC0), with model-labelled masks"}
hard: 0.25
cases: 10000
judged: 96
augment: {sky: 0.1, paste: 0.3, large: 0.02, cold: 0.25, negated: 0.08, clutter: 0.05, sun: 0.04}
schedule: {steps: 7200, rounds: 6, rate: 3e-3, cool_down: 0.7, average: 500}
