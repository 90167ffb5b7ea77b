- id: workbench-check
  name: Check the coding agent's hooks
  description: Reads the hook settings and their scripts, and fails on an error. Runs no hook.
  entry: workbench check
  language: python
  # A hook's script can be any file, and deleting one breaks the hook too.
  always_run: true
  pass_filenames: false
