<!-- The perception node on a live rig. -->
<launch>
  <arg name="config" default="$(find-pkg-share ir_perception)/config/default.yaml" description="The rig's parameter file."/>
  <arg name="namespace" default="/" description="Of the nodes and of relative topics."/>
  <arg name="left" default="left/image_raw" description="The left camera's topic, unless the config names one."/>
  <arg name="center" default="center/image_raw" description="The center camera's topic, unless the config names one."/>
  <arg name="right" default="right/image_raw" description="The right camera's topic, unless the config names one."/>

  <node pkg="ir_perception" exec="perception_node" name="ir_perception" namespace="$(var namespace)" output="screen">
    <param name="config" value="$(var config)"/>
    <remap from="left/image_raw" to="$(var left)"/>
    <remap from="center/image_raw" to="$(var center)"/>
    <remap from="right/image_raw" to="$(var right)"/>
  </node>
</launch>
