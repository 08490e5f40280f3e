# @package method.joint_one_round
# joint with two sweeps of belief propagation, and no refitted parameters.
defaults:
  - joint@_here_
  - _self_

rounds: 1
