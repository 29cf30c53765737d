# frozen_string_literal: true

Gem::Specification.new do |spec|
  spec.name = "topohost"
  spec.version = "0.1.0"
  spec.summary = "Write topohost bolts and spouts as plain Ruby methods"
  spec.description = "The methods also run on Apache Storm. With the msgpack gem, tuples travel faster."
  spec.authors = ["The topohost project"]
  spec.required_ruby_version = ">= 3.1"
  spec.files = Dir.glob(["lib/**/*.rb", "sig/**/*.rbs"], base: __dir__)
  spec.metadata["rubygems_mfa_required"] = "true"
end
