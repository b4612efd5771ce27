# Adapts the shipped segmenter to your own labelled frames, in minutes on a CPU. --data is your data set.
task: segmenter
start: fast
data:
  - {folder: ., run: 5}
  # Recordings or pictures of your site with no target in them:
  # - {folder: empty, empty: true, every: 15, share: 0.3}
validation: 0.15
crop: 128
batch: 12
mined: 16
centred: 8
hard: 0.2
frozen_norms: true
schedule: {steps: 900, minutes: 6, rounds: 3, rate: 3e-4, average: 100}
