<?xml version="1.0"?>
<package format="3">
  <name>ir_training</name>
  <version>0.1.0</version>
  <description>Trains ir_perception's networks, exports them and builds their TensorRT engines.</description>
  <maintainer email="maintainers@users.noreply.irperception.example">ir_perception maintainers</maintainer>
  <license>Apache-2.0</license>

  <!-- A robot only builds engines, so torch and the other training libraries come from pip: see docs/training.md. -->
  <exec_depend>ir_perception</exec_depend>
  <exec_depend>python3-click</exec_depend>

  <export><build_type>ament_python</build_type></export>
</package>
