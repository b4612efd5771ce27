<!-- The perception node and its visualiser, on a live rig. -->
<launch>
  <arg name="config" default="$(find-pkg-share ir_perception)/config/default.yaml" description="The rig's parameter file."/>
  <arg name="namespace" default="" description="Of the nodes and of relative topics."/>
  <arg name="left" default="left/image_raw" description="The left camera's topic, unless the config names another."/>
  <arg name="center" default="center/image_raw" description="The center camera's topic, unless the config names another."/>
  <arg name="right" default="right/image_raw" description="The right camera's topic, unless the config names another."/>
  <arg name="use_sim_time" default="false" description="Whether the nodes follow /clock."/>
  <arg name="visualiser" default="true" description="Whether to start the visualiser, which idles until someone looks."/>
  <arg name="rviz" default="false" description="Whether to open rviz."/>

  <node pkg="ir_perception" exec="perception_node" name="ir_perception" namespace="$(var namespace)" output="screen">
    <param name="config" value="$(var config)"/>
    <param name="use_sim_time" value="$(var use_sim_time)"/>
    <remap from="left/image_raw" to="$(var left)"/>
    <remap from="center/image_raw" to="$(var center)"/>
    <remap from="right/image_raw" to="$(var right)"/>
  </node>
  <node pkg="ir_perception" exec="visualiser_node" name="visualiser" namespace="$(var namespace)" output="screen"
        if="$(var visualiser)">
    <param name="config" value="$(var config)"/>
    <remap from="left/image_raw" to="$(var left)"/>
    <remap from="center/image_raw" to="$(var center)"/>
    <remap from="right/image_raw" to="$(var right)"/>
  </node>
  <node pkg="rviz2" exec="rviz2" name="rviz" namespace="$(var namespace)" if="$(var rviz)"
        args="-d $(find-pkg-share ir_perception)/config/ir_perception.rviz -f $(var namespace)/ir_view">
    <param name="use_sim_time" value="$(var use_sim_time)"/>
  </node>
</launch>
