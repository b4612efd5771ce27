# The shipped classifier. --data is the folder that holds halmstad and empty-scenes.
task: classifier
start: imagenet
sets: [halmstad]
clutter: [empty-scenes]
credits:
  - Halmstad drone detection, train scenes (Svanström et al., 2021; CC0)
  - SIRST-V2 backgrounds, as clutter (Dai et al., IEEE TGRS 2023; no licence stated)
copies: [noisy, distant]
drawn: 0.3
refit: true
batch: 64
schedule: {steps: 3000, rounds: 1, rate: 0.002, warm_up: 0.08, cool_down: 0.8, average: 200, mixed_precision: false}
