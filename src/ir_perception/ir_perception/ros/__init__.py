"""The ROS 2 nodes. This is the only place that imports rclpy."""
