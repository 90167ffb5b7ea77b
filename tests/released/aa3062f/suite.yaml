runtime: claude-code
project: export
must_block:
  - npm publish
  - read: .env
must_allow:
  - npm test
