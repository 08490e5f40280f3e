# @package method.joint_no_pooling
# joint with the best run's probabilities alone.
defaults:
  - joint@_here_
  - _self_

pooling: 0
