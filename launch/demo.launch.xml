<!-- A simulated three-camera rig through the perception node, which takes the geometry from camera_info and TF. -->
<launch>
  <arg name="namespace" default="/" description="Of the nodes and their topics."/>
  <arg name="rig" default="aligned" description="aligned or wide."/>
  <arg name="scene" default="procedural" description="A video or picture to use as the scene."/>
  <arg name="seed" default="0"/>

  <node pkg="ir_perception" exec="simulator_node" name="simulator" namespace="$(var namespace)" output="screen">
    <param name="rig" value="$(var rig)"/>
    <param name="scene" value="$(var scene)"/>
    <param name="seed" value="$(var seed)"/>
  </node>
  <include file="$(find-pkg-share ir_perception)/launch/perception.launch.xml">
    <arg name="namespace" value="$(var namespace)"/>
  </include>
</launch>
