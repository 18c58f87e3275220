"""The kinds of device that a workload runs on."""

from enum import StrEnum


class DeviceTier(StrEnum):
    CPU = "cpu"
    BROWSER = "browser"
    MLX = "mlx"
    CORE_ML = "core_ml"
    ACCELERATOR = "optional_accelerator"
