"""Tensor primitives that follow their input's device."""
