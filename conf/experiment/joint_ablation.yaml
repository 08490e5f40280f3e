# @package _global_
# What each part of joint earns, on the same copies as in comparison.
defaults:
  - comparison
  - override /method: [joint, joint_one_start, joint_one_round, joint_no_degrees, joint_no_pooling, joint_no_spectral]

name: joint_ablation
