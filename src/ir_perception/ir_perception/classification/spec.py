"""The classifier's part of a bundle's manifest."""

from dataclasses import dataclass

from ir_perception.inference import NetworkSpec


@dataclass(frozen=True)
class ClassifierSpec:
    network: NetworkSpec

    def networks(self) -> list[NetworkSpec]:
        return [self.network]
