- id: specloop-check
  name: specloop check
  description: Fail when a test is stale or orphaned, or a frozen test was edited.
  entry: specloop check
  language: python
  pass_filenames: false
  always_run: true
