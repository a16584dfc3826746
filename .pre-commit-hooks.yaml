- id: ruledsl-check
  name: ruledsl check
  description: Find mistakes in rule files.
  entry: ruledsl check
  language: python
  files: \.rules$
  # One run, so that a mistake in a file that several others use is reported once.
  require_serial: true

- id: ruledsl-fmt
  name: ruledsl fmt
  description: Lay rule files out in the standard way.
  entry: ruledsl fmt
  language: python
  files: \.rules$
  require_serial: true
