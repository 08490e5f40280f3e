# @package method.lpgse_stacked
# LPGSE with stacked in place of WLNM.
defaults:
  - lpgse@_here_
  - _self_

scorer: stacked
