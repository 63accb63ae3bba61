defaults:
  - offline

mode: online
