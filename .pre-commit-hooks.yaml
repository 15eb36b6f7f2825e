- id: rulegen-fmt
  name: rulegen fmt --check
  description: Fail on a .rules file that is not in the standard layout.
  entry: rulegen fmt --check
  language: python
  files: \.rules$
- id: rulegen-check
  name: rulegen check
  description: Fail on a .rules file with an error, such as a failing example or a broken direction.
  entry: rulegen check
  language: python
  files: \.rules$
