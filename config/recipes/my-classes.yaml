# Teaches the classifier your own classes. --data holds a folder for each class, or labels.csv and clips/.
task: classifier
start: fast  # or the best.safetensors that `ir-training pretrain` left
batch: 64
schedule: {steps: 800, rounds: 4, rate: 0.001, average: 100, mixed_precision: false}
