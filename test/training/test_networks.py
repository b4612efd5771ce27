from pathlib import Path

import pytest
import torch

from ir_perception.files import read_yaml
from ir_perception.schema import parse
from ir_training.networks.idna import IdnaUnet, Shape, sources
from ir_training.segmentation.ablate import variants
from ir_training.segmentation.model import Description, Model
from ir_training.segmentation.recipe import Recipe

RECIPES = Path(__file__).parents[2] / "config/recipes"
VARIANTS = variants(RECIPES / "ablations.yaml", RECIPES / "paper.yaml")


def test_the_published_network_has_the_published_size():
    assert sum(p.numel() for p in IdnaUnet(Shape()).parameters()) == pytest.approx(4.68e6, rel=0.015)


def test_a_nested_node_reads_its_level_and_both_neighbours():
    assert sources(Shape())[1, 2] == [(1, 0), (1, 1), (2, 1), (0, 2)]
    assert sources(Shape(nested=False))[1, 3] == [(1, 0), (2, 2)]


@pytest.mark.parametrize("name", VARIANTS)
def test_every_weight_of_each_variant_reaches_a_head(name):
    shape = VARIANTS[name].design.scout
    network = IdnaUnet(shape)
    heads = network(torch.randn(2, 1, 32, 32))
    assert [head.shape[-1] for head in heads] == ([32, 16, 8, 4, 2] if shape.multiscale else [32])
    sum(head.sum() for head in heads).backward()
    assert all(parameter.grad is not None for parameter in network.parameters())


def test_the_cascade_recipe_builds_its_networks():
    model = Model(Description(parse(Recipe, read_yaml(RECIPES / "cascade.yaml"), "cascade.yaml").design)).eval()
    assert model.scout(torch.zeros(1, 1, 64, 96))[0].shape == (1, 2, 16, 24)
    assert model.refiner(torch.zeros(1, 1, 96, 96))[0].shape == (1, 1, 32, 32)
