from pathlib import Path
from xml.etree import ElementTree

import pytest

from ir_perception.transport import PROFILE, subscriber_profile

ROOT = Path(__file__).parents[1]
LARGE = 4 << 20


def texts(environment, tag):
    return [
        each.text
        for each in ElementTree.fromstring(subscriber_profile(environment, LARGE).encode()).findall(f".//{{*}}{tag}")
    ]


@pytest.mark.parametrize("environment", [{}, {PROFILE: str(ROOT / "config/fastdds.xml")}])
def test_stock_settings_become_udp_with_a_large_buffer_on_every_interface(environment):
    assert (texts(environment, "type"), texts(environment, "receiveBufferSize")) == (["UDPv4"], [str(LARGE)])
    assert texts(environment, "address") == []


@pytest.mark.parametrize(
    "environment",
    [
        {"ROS_LOCALHOST_ONLY": "1"},
        {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"},
        {PROFILE: str(ROOT / "tools/ros/fastdds.xml")},
    ],
)
def test_a_system_that_is_kept_to_one_machine_stays_there(environment):
    assert texts(environment, "interfaceWhiteList/{*}address") == ["127.0.0.1"]
    assert set(texts(environment, "address")) == {"127.0.0.1"}


@pytest.mark.parametrize(
    "environment",
    [
        {PROFILE: str(ROOT / "LICENSE")},
        {"RMW_IMPLEMENTATION": "rmw_cyclonedds_cpp"},
        {"ROS_DISCOVERY_SERVER": "127.0.0.1:11811"},
        {"ROS_AUTOMATIC_DISCOVERY_RANGE": "OFF"},
    ],
)
def test_a_users_own_settings_are_left_alone(environment):
    assert subscriber_profile(environment, LARGE) is None


def test_shared_memory_stays_where_the_kernel_grants_no_large_buffer():
    assert subscriber_profile({}, 212992) is None
