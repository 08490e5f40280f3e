# @package method.joint_no_spectral
# joint without eigenvectors to fall back on.
defaults:
  - joint@_here_
  - _self_

spectral: false
