# frozen_string_literal: true

require_relative "../stored"
require_relative "spout"

module Topohost
  module Batch
    # Serves a spout that resumes: it holds what the method yields until its next position, and sends
    # the two as one step.
    class Resuming < Spout
      def initialize(wire, function, opening)
        @stored = Stored.new
        @held = []
        @bytes = 0
        binding = opening["inputs"].first
        start = @stored.load(opening["position"]) if opening.key?("position")
        if start || !function.parameters.find { |parameter| parameter["name"] == "position" }["has_default"]
          binding["options"] << { "name" => "position", "value" => start&.fetch("position") }
        end
        super
      end

      private

      def pull
        super
        return if @stopping || @held.empty?

        raise SetupError, "it ended without yielding Topohost.position(…) after #{@held.size} tuple(s)"
      end

      def take(result)
        return report(result) if result.is_a?(Position)
        return if result.nil?

        @held << step(result)
        return if (@bytes += @held.last.bytesize + 1) <= @wire.max_message / 2

        raise SetupError, "it yielded over #{@wire.max_message >> 21} MiB without a Topohost.position(…)"
      end

      def report(position)
        codec = @wire.codec
        deliver_step(codec.list([codec.encode(@stored.dump({ "position" => position.value })), codec.list(@held)]))
        @held.clear
        @bytes = 0
      rescue Stored::Unstorable => e
        raise SetupError, "its position cannot be stored: a value in it is #{e}"
      end
    end
  end
end
