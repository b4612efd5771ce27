<!-- A simulated three-camera rig through the perception node, which takes the geometry from camera_info and TF. -->
<launch>
  <arg name="namespace" default="" description="Of the nodes, of their topics, and of the rig's TF."/>
  <arg name="rig" default="aligned" description="aligned or wide."/>
  <arg name="scene" default="procedural" description="A video or picture to use as the scene."/>
  <arg name="seed" default="0" description="Picks the scene and the flights."/>
  <arg name="rviz" default="false" description="Whether to open rviz."/>

  <group>
    <set_remap from="/tf" to="tf"/>
    <set_remap from="/tf_static" to="tf_static"/>
    <node pkg="ir_perception" exec="simulator_node" name="simulator" namespace="$(var namespace)" output="screen">
      <param name="rig" value="$(var rig)"/>
      <param name="scene" value="$(var scene)"/>
      <param name="seed" value="$(var seed)"/>
    </node>
    <!-- It takes the arguments above, by their names. -->
    <include file="$(find-pkg-share ir_perception)/launch/perception.launch.xml"/>
  </group>
</launch>
