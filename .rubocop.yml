AllCops:
  TargetRubyVersion: 3.1
  NewCops: enable
  SuggestExtensions: false

Metrics/AbcSize:
  Max: 25

Metrics/CyclomaticComplexity:
  Max: 10

Metrics/MethodLength:
  Max: 15
  CountAsOne: [array, hash, heredoc]

Metrics/PerceivedComplexity:
  Max: 10

# Parameters are named after fields, which are often as short as n.
Naming/MethodParameterName:
  Enabled: false

Style/Documentation:
  AllowedConstants: [Topohost]

Style/StringLiterals:
  EnforcedStyle: double_quotes

Style/StringLiteralsInInterpolation:
  EnforcedStyle: double_quotes
