"""The ROS 2 nodes. This is the only place that imports rclpy."""

from ir_perception.libraries import require_opencv

require_opencv()  # before any node imports it
