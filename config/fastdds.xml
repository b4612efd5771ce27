<?xml version="1.0" encoding="UTF-8"?>
<!-- For the camera drivers:  export FASTRTPS_DEFAULT_PROFILES_FILE=/path/to/fastdds.xml
     Fast DDS's stock shared-memory segment (512 KiB) is smaller than one 640x512 mono16 frame, and it is the
     publisher's segment that counts. UDP stays on, so other machines are still reached. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>shm</transport_id>
      <type>SHM</type>
      <segment_size>33554432</segment_size>
    </transport_descriptor>
    <transport_descriptor>
      <transport_id>udp</transport_id>
      <type>UDPv4</type>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="ir_perception_large_images" is_default_profile="true">
    <rtps>
      <useBuiltinTransports>false</useBuiltinTransports>
      <userTransports>
        <transport_id>shm</transport_id>
        <transport_id>udp</transport_id>
      </userTransports>
    </rtps>
  </participant>
</profiles>
