"""The message types of our results, for bags written without ROS. The .msg files here are links into ir_msgs."""

from pathlib import Path

from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

# The fields of vision_msgs 4.1.1, which Humble and Jazzy share and rosbags lacks.
VISION = {
    "Point2D": "float64 x; float64 y",
    "Pose2D": "Point2D position; float64 theta",
    "BoundingBox2D": "Pose2D center; float64 size_x; float64 size_y",
    "BoundingBox3D": "geometry_msgs/Pose center; geometry_msgs/Vector3 size",
    "ObjectHypothesis": "string class_id; float64 score",
    "ObjectHypothesisWithPose": "ObjectHypothesis hypothesis; geometry_msgs/PoseWithCovariance pose",
    "Detection2D": "std_msgs/Header header; ObjectHypothesisWithPose[] results; BoundingBox2D bbox; string id",
    "Detection3D": "std_msgs/Header header; ObjectHypothesisWithPose[] results; BoundingBox3D bbox; string id",
    "Detection2DArray": "std_msgs/Header header; Detection2D[] detections",
    "Detection3DArray": "std_msgs/Header header; Detection3D[] detections",
}


def typestore() -> Typestore:
    texts = {f"vision_msgs/msg/{name}": fields.replace("; ", "\n") for name, fields in VISION.items()}
    texts.update((f"ir_msgs/msg/{file.stem}", file.read_text("utf-8")) for file in Path(__file__).parent.glob("*.msg"))
    store = get_typestore(Stores.ROS2_HUMBLE)
    for name, text in texts.items():
        store.register(get_types_from_msg(text, name))
    return store
