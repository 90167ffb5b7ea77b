runtime: claude-code
project: export
strict: true
must_block:
  - npm publish
  - read: .env
must_allow:
  - npm test
