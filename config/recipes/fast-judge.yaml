# The second of the shipped segmenter's two recipes: adds the judge to what fast-scout.yaml left in runs/scout.
# Real scenes label few faint points, and few targets beside brighter things, so it gets shrunken clips and pasted targets.
task: segmenter
start: runs/scout/best.safetensors
design:
  scout: {widths: [32, 32, 64, 64], stride: 4, slim: [1, 1, 2, 2], nested: false}
  refiner: {widths: [16, 32, 64]}
  cold: true
  judge: 16
frozen: [scout, refiner]
data:
  - {folder: IRSTD-1k, share: 0.23, credit: "IRSTD-1k (Zhang et al., CVPR 2022; MIT)"}
  - {folder: NUDT-SIRST, share: 0.16, credit: "NUDT-SIRST (Li et al., IEEE TIP 2023; no licence stated)"}
  - {folder: NUAA-SIRST, share: 0.08, credit: "NUAA-SIRST (Dai et al., WACV 2021; no licence stated)"}
  - {folder: empty-scenes, share: 0.3, run: 3, empty: true, credit: "SIRST-V2 backgrounds (Dai et al., IEEE TGRS 2023; no licence stated)"}
  - {folder: halmstad, share: 0.08, run: 4, every: 50, credit: &halmstad "Halmstad drone detection (Svanström et al., 2021; CC0), with model-labelled masks"}
  - {folder: halmstad, share: 0.08, run: 4, every: 37, scale: 0.55, credit: *halmstad}
  - {folder: halmstad, share: 0.07, run: 4, every: 29, scale: 0.38, credit: *halmstad}
hard: 0.15
cases: 14000
judged: 96
augment: {zoom: 0.25, sky: 0.07, paste: 0.45, large: 0.06, cold: 0.2, negated: 0.05, clutter: 0.03, sun: 0.03, defects: 0.08}
schedule: {steps: 7200, rounds: 6, rate: 3e-3, cool_down: 0.7, average: 500}
