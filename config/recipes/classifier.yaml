# The shipped classifier. --data is the folder that holds halmstad and empty-scenes.
task: classifier
start: imagenet
sets: [halmstad]
clutter: [empty-scenes]
credits:
  - Halmstad drone detection, train scenes (Svanström et al., 2021; CC0)
  - SIRST-V2 backgrounds, as clutter (Dai et al., IEEE TGRS 2023; no licence stated)
copies: [far]
held_out:  # one of the two drone models, whole flights, and the airplanes and helicopters of a second scene
  ["IR_AIRPLANE_00*", "IR_AIRPLANE_0[23]*", "IR_BIRD_0[34]*", "IR_DRONE_0[56]*", "IR_DRONE_07[0-3]*",
   "IR_HELICOPTER_02[3-9]*", "IR_HELICOPTER_0[34]*"]
drawn: 0.3
refit: true
batch: 64
schedule: {steps: 3000, rounds: 1, rate: 0.002, warm_up: 0.08, cool_down: 0.8, average: 200, mixed_precision: false}
