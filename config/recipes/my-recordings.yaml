# Adapts the shipped classifier's features to your cameras. --data is a folder of bags and videos, with no labels.
task: byol
start: fast
batch: 64
schedule: {steps: 1500, rounds: 5, rate: 0.001, average: 100, mixed_precision: false}
