# BYOL with HSV views on the Halmstad train clips and colour crops. --data is the folder that holds halmstad.
task: byol
start: imagenet
sets: [halmstad]
colour: [halmstad/visible-crops]
credits: ["Halmstad drone detection, unlabelled (Svanström et al., 2021; CC0)"]
views: palette
batch: 32
schedule: {steps: 500, rounds: 2, rate: 0.002, warm_up: 0.08, cool_down: 0.8, average: 100, mixed_precision: false}
