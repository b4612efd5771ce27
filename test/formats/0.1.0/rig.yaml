ir_perception:
  ros__parameters:
    cameras: [left, right]
    left: {topic: /left/image_raw, polarity: black_hot, palette: jet, time_offset: 0.01, crop: [0, 2, 0, 0], hfov_deg: 32}
    right:
      ignore: roads.png
      homography: [1.0, 0.0, 2.5, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0]
      calibration: right.yaml
      position: [0.1, 0.0, 0.0]
      orientation: [0.0, 0.0, 0.0, 1.0]
    model: fast
    backend: cpu
    threads: 2
    reliability: reliable
    autostart: false
    detection: {threshold: 0.6, max_windows: 64}
    sync: {max_wait: 0.2}
    fusion: {mode: pixel, min_votes: 1, parallax_px: 12.0}
    geometry: {rig_frame: base_link, output_frame: map, position_error: 0.1, orientation_error_deg: 0.1, focal_scales: [1.0, 1.01]}
    tracking: {confirm_time: 0.1, coast_time: 1.0, max_speed: 600.0}
