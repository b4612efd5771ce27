# A run of half a minute on one core, for `ir-training compare-pretraining`. --data is as for classifier.yaml.
task: classifier
sets: [halmstad]
clutter: [empty-scenes]
copies: [noisy, distant]
batch: 32
schedule: {steps: 400, rate: 0.002, warm_up: 0.08, cool_down: 0.8, average: 200, mixed_precision: false}
