import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ir_perception.geometry import Lens, Pose
from ir_perception.geometry.pose import rotation_matrix, unit
from ir_perception.geometry.triangulation import epipolar_miss, triangulate

RAYS = unit(np.random.default_rng(0).uniform([-0.4, -0.3, 1], [0.4, 0.3, 1], (50, 3)))
small, tiny = st.floats(-0.1, 0.1), st.floats(-0.005, 0.005)
vectors = st.tuples(*[st.floats(-1.8, 1.8)] * 3)


@given(st.tuples(small, small, tiny, tiny, small, small, small, small), st.sampled_from([4, 5, 8]))
def test_pinhole_models_agree_with_opencv(terms, count):
    lens = Lens(640, 512, 700, 710, 322, 251, terms[:count])
    expected = cv2.projectPoints(RAYS, np.zeros(3), np.zeros(3), lens.matrix, np.array(terms[:count]))[0][:, 0]
    np.testing.assert_allclose(lens.project(RAYS), expected, atol=1e-6)
    np.testing.assert_allclose(lens.rays(expected), RAYS, atol=1e-6)


@given(st.tuples(small, small, small, small))
def test_the_fisheye_model_agrees_with_opencv(terms):
    lens = Lens(640, 512, 440, 441, 328, 257, terms, fisheye=True)
    expected = cv2.fisheye.projectPoints(RAYS[None], np.zeros(3), np.zeros(3), lens.matrix, np.array(terms))[0][0]
    np.testing.assert_allclose(lens.project(RAYS), expected, atol=1e-6)
    np.testing.assert_allclose(lens.rays(expected), RAYS, atol=1e-6)


def test_the_omni_model_sees_sideways():
    lens = Lens(1280, 800, 1100, 1100, 640, 400, xi=2.2)
    np.testing.assert_allclose(lens.project(np.array([[1.0, 0, 0]])), [[640 + 1100 / 2.2, 400]])
    np.testing.assert_allclose(lens.rays(lens.project(RAYS)), RAYS, atol=1e-9)


def test_nothing_behind_the_camera_or_past_the_fold_lands_in_the_picture():
    lens = Lens(640, 512, 500, 500, 320, 256, (-0.3,))
    assert np.isnan(lens.project(np.array([[0, 0, -1.0], [1.7, 0, 1]]))).all()  # the polynomial would give x = 433
    assert np.isnan(lens.rays(np.array([[2000.0, 256]]))).all()


@given(vectors, vectors)
def test_a_pose_survives_its_quaternion_and_its_inverse(turn, shift):
    pose = Pose(rotation_matrix(turn), np.array(shift))
    nothing = Pose.from_quaternion(shift, pose.quaternion) @ pose.inverse()
    np.testing.assert_allclose(nothing.rotation, np.eye(3), atol=1e-4)
    np.testing.assert_allclose(nothing.translation, 0, atol=1e-3)


def test_the_covariance_describes_the_errors():
    rng, origins, point = (
        np.random.default_rng(1),
        np.array([[0.0, 0, 0], [10, 0, 0], [4, 3, 0]]),
        np.array([3, -20, 150]),
    )
    moved = origins + rng.normal(0, 0.1, (2000, 3, 3))
    rays = unit(unit(point - moved) + rng.normal(0, 1e-3, moved.shape))
    meetings = triangulate(origins, rays, np.full((2000, 3), 1e-3), 0.1)
    covariances, located = meetings.positions()
    errors = meetings.points - point
    assert located.all()
    assert np.einsum("ni,nij,nj->n", errors, np.linalg.inv(covariances), errors).mean() == pytest.approx(3, rel=0.15)
    assert meetings.misfit.mean() == pytest.approx(3, rel=0.15)


@pytest.mark.parametrize(("baseline", "distance"), [(0, 100), (0.1, 100), (10, 5000), (10, -100)])
def test_no_position_without_parallax_or_behind_the_cameras(baseline, distance):
    origins = np.array([[0.0, 0, 0], [baseline, 0, 0]])
    rays = unit(np.array([0, 0, distance]) - origins)[None] * np.sign(distance)
    meetings = triangulate(origins, rays, np.full((1, 2), 1e-3))
    assert not meetings.positions()[1].any()
    assert np.isfinite(meetings.points).all()


def test_the_epipolar_miss_is_the_angle_off_the_common_plane():
    others = unit(np.array([[-0.1, 0, 1], [-0.1, 0.01, 1], [-0.1, -0.01, 1]]))
    miss = epipolar_miss(np.array([[0, 0, 1.0]]), others, np.array([10.0, 0, 0]))[0]
    np.testing.assert_allclose(miss * np.sign(miss[1]), [0, 0.01, -0.01], atol=1e-4)
