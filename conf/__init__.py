"""Hydra groups: one YAML file per option."""
