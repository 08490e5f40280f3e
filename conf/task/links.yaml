# @package _global_
task:
  _target_: lpcd.evaluation.links.PredictLinks
  top: 100
scores: [auc, precision]
