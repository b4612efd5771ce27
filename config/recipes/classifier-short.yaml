# A short run, for `ir-training compare-pretraining`. --data is as for classifier.yaml.
task: classifier
sets: [halmstad]
clutter: [empty-scenes]
copies: [far]
held_out:  # one of the two drone models, whole flights, and the airplanes and helicopters of a second scene
  ["IR_AIRPLANE_00*", "IR_AIRPLANE_0[23]*", "IR_BIRD_0[34]*", "IR_DRONE_0[56]*", "IR_DRONE_07[0-3]*",
   "IR_HELICOPTER_02[3-9]*", "IR_HELICOPTER_0[34]*"]
batch: 32
schedule: {steps: 600, rate: 0.002, warm_up: 0.08, cool_down: 0.8, average: 200, mixed_precision: false}
