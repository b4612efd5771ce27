"""Three best-effort 640x512 mono16 cameras, with whatever DDS settings the environment gives."""

import sys
import time

import numpy as np
import rclpy
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import Image

from ir_perception.ros.messages import header, image

rclpy.init()
node = rclpy.create_node("cameras", namespace=sys.argv[1])
publishers = [node.create_publisher(Image, f"{name}/image_raw", qos_profile_sensor_data) for name in "abc"]
while not all(publisher.get_subscription_count() for publisher in publishers):
    time.sleep(0.05)
time.sleep(1)
for index in range(60):
    message = image(np.full((512, 640), index, np.uint16), header(time.time_ns(), ""))
    for publisher in publishers:
        publisher.publish(message)
    time.sleep(1 / 30)
time.sleep(1)
