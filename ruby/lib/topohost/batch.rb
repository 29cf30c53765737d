# frozen_string_literal: true

require_relative "batch/bolt"
require_relative "batch/spout"
require_relative "batch/steps"
require_relative "batch/wire"

module Topohost
  # topohost's own protocol, in which one message carries many tuples.
  module Batch
    VERSION = 1

    autoload :Keyed, "#{__dir__}/batch/keyed"
    autoload :Resuming, "#{__dir__}/batch/resuming"

    def self.serve(pipes, offer, target)
      codec = Codec.choose(offer["codecs"])
      pipes.post({ "pid" => Process.pid, "batch" => { "version" => VERSION, "codec" => codec.name } })
      wire = Wire.new(pipes, codec, offer["max_message"])
      function = Function.load_target(target)
      wire.post({ "command" => "describe", **function.description, "files" => offer["watch"] ? own_files : [] })
      opening = wire.receive or return # The host only wanted the description.

      runner_for(opening).new(wire, function, opening).run
    end

    # Those that have been loaded, and belong to neither Ruby nor a gem.
    def self.own_files
      installed = [*RbConfig::CONFIG.values_at("rubylibdir", "rubyarchdir", "vendordir", "sitedir"), *Gem.path,
                   File.dirname(__dir__)]
      $LOADED_FEATURES.grep(%r{\A/.*\.rb\z}).reject { |path| path.start_with?(*installed.compact) }
    end

    def self.runner_for(opening)
      return opening["keyed"] ? Keyed : Bolt unless opening["role"] == "spout"

      opening["inputs"].first["provided"] ? Resuming : Spout
    end
  end

  private_constant :Batch
end
