# A cascade from scratch, for a GPU: a faster scout than the shipped one, and a stronger refiner with context, and a judge.
# --data is the folder that holds the five public sets.
task: segmenter
design:
  scout: {widths: [32, 32, 64, 96], stride: 4, slim: [1, 2, 2, 2], nested: false, fusion: none}
  refiner: {widths: [32, 64, 96], slim: [2, 2, 2]}
  context: 96
  cold: true
  judge: 16
  contrast: {block: 32}
data:
  - {folder: IRSTD-1k, share: 0.33, credit: "IRSTD-1k (Zhang et al., CVPR 2022; MIT)"}
  - {folder: NUDT-SIRST, share: 0.25, credit: "NUDT-SIRST (Li et al., IEEE TIP 2023; no licence stated)"}
  - {folder: NUAA-SIRST, share: 0.12, credit: "NUAA-SIRST (Dai et al., WACV 2021; no licence stated)"}
  - {folder: empty-scenes, share: 0.15, run: 3, empty: true, credit: "SIRST-V2 backgrounds (Dai et al., IEEE TGRS 2023; no licence stated)"}
  - {folder: halmstad, share: 0.15, run: 4, every: 25, credit: "Halmstad drone detection (Svanström et al., 2021; CC0), with model-labelled masks"}
cases: 20000
judged: 128
schedule: {steps: 75000, rounds: 10, average: 1000}
