# @package method.lpgse_no_links
# LPGSE without link prediction.
defaults:
  - lpgse@_here_
  - _self_

added_share: 0
