# The last of the shipped segmenter's three recipes. Real scenes label few targets close to brighter things, so the
# judge that fast-judge.yaml left in runs/judge doubts those. This shows it many pasted ones.
task: segmenter
start: runs/judge/best.safetensors
frozen: [scout, refiner]
data:
  - {folder: IRSTD-1k, share: 0.2, credit: "IRSTD-1k (Zhang et al., CVPR 2022; MIT)"}
  - {folder: NUDT-SIRST, share: 0.16, credit: "NUDT-SIRST (Li et al., IEEE TIP 2023; no licence stated)"}
  - {folder: NUAA-SIRST, share: 0.09, credit: "NUAA-SIRST (Dai et al., WACV 2021; no licence stated)"}
  - {folder: empty-scenes, share: 0.33, run: 3, empty: true, credit: "SIRST-V2 backgrounds (Dai et al., IEEE TGRS 2023; no licence stated)"}
  - {folder: halmstad, share: 0.22, run: 4, every: 50, credit: "Halmstad drone detection (Svanström et al., 2021; CC0), with model-labelled masks"}
hard: 0.2
cases: 9000
judged: 96
augment: {zoom: 0.3, sky: 0.06, paste: 1.8, large: 0.05, cold: 0.12, negated: 0.03, clutter: 0, sun: 0.04, defects: 0.04}
schedule: {steps: 3600, rounds: 3, rate: 1.5e-3, cool_down: 0.8, average: 400}
