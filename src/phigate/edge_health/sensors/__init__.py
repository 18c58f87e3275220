"""Sensors, one module each. A reading is real or missing: nothing is estimated."""

from phigate.edge_health.sensors.catalogue import SensorStatus, list_sensors

__all__ = ["SensorStatus", "list_sensors"]
