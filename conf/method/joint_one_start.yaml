# @package method.joint_one_start
# joint from a single start, so that the evidence chooses nothing.
defaults:
  - joint@_here_
  - _self_

starts: 1
