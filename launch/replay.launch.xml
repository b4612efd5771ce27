<!-- A bag through the perception node. -->
<launch>
  <arg name="bag" description="A ROS 2 or ROS 1 bag."/>
  <arg name="rate" default="1.0" description="A factor on the bag's speed. 0: as fast as the node answers, dropping no set."/>
  <arg name="loop" default="false" description="Whether to start again at the end."/>
  <arg name="use_sim_time" default="true" description="Whether to publish the bag's time, and have the nodes follow it."/>
  <arg name="config" default="$(find-pkg-share ir_perception)/config/default.yaml" description="The rig's parameter file."/>
  <arg name="namespace" default="" description="Of the nodes, of relative topics, and of the bag's clock and TF."/>
  <arg name="left" default="left/image_raw" description="The left camera's topic, unless the config names another."/>
  <arg name="center" default="center/image_raw" description="The center camera's topic, unless the config names another."/>
  <arg name="right" default="right/image_raw" description="The right camera's topic, unless the config names another."/>
  <arg name="rviz" default="false" description="Whether to open rviz."/>

  <group>
    <set_remap from="/clock" to="clock"/>
    <set_remap from="/tf" to="tf"/>
    <set_remap from="/tf_static" to="tf_static"/>
    <node pkg="ir_perception" exec="replay_node" name="replay" namespace="$(var namespace)" output="screen">
      <param name="bag" value="$(var bag)" type="str"/>
      <param name="config" value="$(var config)"/>
      <param name="rate" value="$(var rate)"/>
      <param name="loop" value="$(var loop)"/>
      <param name="clock" value="$(var use_sim_time)"/>
      <remap from="left/image_raw" to="$(var left)"/>
      <remap from="center/image_raw" to="$(var center)"/>
      <remap from="right/image_raw" to="$(var right)"/>
    </node>
    <!-- It takes the arguments above, by their names. -->
    <include file="$(find-pkg-share ir_perception)/launch/perception.launch.xml"/>
  </group>
</launch>
