defaults:
  - offline

mode: csv
