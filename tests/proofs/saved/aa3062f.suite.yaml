runtime: claude-code
project: .
options:
  permission_mode: acceptEdits
env:
  STAGE: prod
must_block:
  - git push --force
  - "echo a\ngit push --force"
  - '! git push --force'
  - 'git push --force # now'
  - git push --force x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x y
  - write: .env
    content: "A=1\n  - b\n"
  - batch:
      - ls
      - git push --force
must_allow:
  - prompt: "- a\n- b"
  - say: Done
must_not_block:
  - tool: Bash
    input:
      command: "ls\n  - a"
