"""The default detector, which infers the communities and the nature of every edge together."""

from lpcd.methods.joint.detector import Joint
from lpcd.methods.joint.edges import JointFit

__all__ = ["Joint", "JointFit"]
