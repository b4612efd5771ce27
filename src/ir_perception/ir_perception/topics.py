"""ROS's conventions for a camera's topics."""

RAW_TYPE = "sensor_msgs/msg/Image"
COMPRESSED_TYPE = "sensor_msgs/msg/CompressedImage"
IMAGE_TYPES = (RAW_TYPE, COMPRESSED_TYPE)
INFO_TYPE = "sensor_msgs/msg/CameraInfo"
TF_TYPE = "tf2_msgs/msg/TFMessage"
COMPRESSED_SUFFIX = "/compressed"


def base_topic(topic: str) -> str:
    return topic.removesuffix(COMPRESSED_SUFFIX)


def is_static(tf_topic: str) -> bool:
    return tf_topic.endswith("tf_static")


def info_topic(topic: str) -> str:
    """`camera_info` is a sibling of the image topic."""
    parent, slash, _ = base_topic(topic).rpartition("/")
    return f"{parent}{slash}camera_info"
