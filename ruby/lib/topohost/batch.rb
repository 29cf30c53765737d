# frozen_string_literal: true

require_relative "batch/bolt"
require_relative "batch/spout"
require_relative "batch/steps"
require_relative "batch/wire"

module Topohost
  # topohost's own protocol, in which one message carries many tuples.
  module Batch
    VERSION = 1

    def self.serve(pipes, offer, target)
      codec = Codec.choose(offer["codecs"])
      pipes.post({ "pid" => Process.pid, "batch" => { "version" => VERSION, "codec" => codec.name } })
      wire = Wire.new(pipes, codec, offer["max_message"])
      function = Function.load_target(target)
      wire.post({ "command" => "describe", **function.description })
      opening = wire.receive or return # The host only wanted the description.

      (opening["role"] == "spout" ? Spout : Bolt).new(wire, function, opening).run
    end
  end

  private_constant :Batch
end
