# @package method.joint_no_degrees
# joint where an edge's chance of being a community edge ignores the degrees of its ends.
defaults:
  - joint@_here_
  - _self_

degree_effect: false
