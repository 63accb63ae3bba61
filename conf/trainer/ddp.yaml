defaults:
  - default

devices: 2
