"""Sets up Fast DDS so that our nodes get every large frame, whatever the camera drivers' settings.

Over shared memory it is the publisher's segment that counts, and the stock one is smaller than a 640x512 frame. Over
UDP it is the subscriber's receive buffer, which we can choose up to the kernel's limit. So where that limit allows, our
nodes offer UDP alone. A user's own DDS settings are left as they are.
"""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import NamedTemporaryFile

PROFILE = "FASTRTPS_DEFAULT_PROFILES_FILE"
USERS_OWN = ("FASTDDS_DEFAULT_PROFILES_FILE", "FASTDDS_BUILTIN_TRANSPORTS", "ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER")
OURS = b'profile_name="ir_perception_'  # marks the profiles that ship with this package
ENOUGH, WANTED = 2 << 20, 16 << 20  # bytes of receive buffer: for three 640x512 mono16 frames, and for any rig
BUFFER_FIX = f"run `sudo sysctl -w net.core.rmem_max={WANTED}` and restart the node"
DRIVER_FIX = f"start the camera driver with {PROFILE} set to this package's config/fastdds.xml"

_XML = """<?xml version="1.0" encoding="UTF-8"?>
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors><transport_descriptor>
    <transport_id>udp</transport_id><type>UDPv4</type><receiveBufferSize>{buffer}</receiveBufferSize>{interfaces}
  </transport_descriptor></transport_descriptors>
  <participant profile_name="ir_perception_subscriber" is_default_profile="true"><rtps>
    <useBuiltinTransports>false</useBuiltinTransports>
    <userTransports><transport_id>udp</transport_id></userTransports>{discovery}
  </rtps></participant>
</profiles>
"""
_LOCAL = "<locator><udpv4><address>127.0.0.1</address></udpv4></locator>"
_LOOPBACK = {
    "interfaces": "<maxInitialPeersRange>32</maxInitialPeersRange>"
    "<interfaceWhiteList><address>127.0.0.1</address></interfaceWhiteList>",
    "discovery": f"<builtin><metatrafficUnicastLocatorList>{_LOCAL}</metatrafficUnicastLocatorList>"
    f"<initialPeersList>{_LOCAL}</initialPeersList></builtin>",
}


def buffer_limit() -> int:
    """The largest receive buffer that the kernel grants. 0 where it does not say, as in some containers."""
    try:
        return int(Path("/proc/sys/net/core/rmem_max").read_text())
    except OSError:
        return 0


def is_stock(environment: Mapping[str, str]) -> bool:
    """Whether this is Fast DDS with no settings of the user's own."""
    profile = Path(environment.get(PROFILE) or "DEFAULT_FASTRTPS_PROFILES.xml")
    return (
        "fastrtps" in (environment.get("RMW_IMPLEMENTATION") or "fastrtps")
        and environment.get("ROS_AUTOMATIC_DISCOVERY_RANGE") != "OFF"
        and not any(environment.get(name) for name in USERS_OWN)
        and (OURS in profile.read_bytes() if profile.is_file() else not environment.get(PROFILE))
    )


def subscriber_profile(environment: Mapping[str, str], limit: int) -> str | None:
    """The profile for our nodes, or None to leave DDS as it is."""
    if limit < ENOUGH or not is_stock(environment):
        return None
    profile = environment.get(PROFILE)
    local = (
        environment.get("ROS_LOCALHOST_ONLY") == "1"
        or environment.get("ROS_AUTOMATIC_DISCOVERY_RANGE") == "LOCALHOST"
        or (profile and b"interfaceWhiteList" in Path(profile).read_bytes())
    )
    return _XML.format(buffer=min(limit, WANTED), **(_LOOPBACK if local else dict.fromkeys(_LOOPBACK, "")))


def loss_advice() -> str:
    """What to do about frames that go missing."""
    if is_stock(os.environ) and buffer_limit() < WANTED:
        return f"{BUFFER_FIX}, or {DRIVER_FIX}" if buffer_limit() < ENOUGH else BUFFER_FIX
    return f"check the driver's own rate and the link; with Fast DDS on one machine, {DRIVER_FIX}"


@contextmanager
def large_frames() -> Iterator[None]:
    """Start rclpy and make the node inside this. Afterwards the environment is as it was."""
    xml = subscriber_profile(os.environ, buffer_limit())
    if xml is None:
        yield
        return
    with NamedTemporaryFile("w", suffix=".xml") as file:
        file.write(xml)
        file.flush()
        # ROS's own ways of keeping to this machine switch shared memory back on, so the profile does it instead.
        changes = {PROFILE: file.name, "ROS_LOCALHOST_ONLY": "", "ROS_AUTOMATIC_DISCOVERY_RANGE": "SYSTEM_DEFAULT"}
        before = {name: os.environ.get(name) for name in changes}
        os.environ.update(changes)
        try:
            yield
        finally:
            for name, value in before.items():
                if value is None:
                    del os.environ[name]
                else:
                    os.environ[name] = value
