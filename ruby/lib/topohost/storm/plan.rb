# frozen_string_literal: true

require_relative "binder"

module Topohost
  module Storm
    # How a function fits into Storm's topology, from the handshake and the settings on the command line.
    class Plan
      SETTINGS = { "with" => [Hash], "args" => [Hash], "keep" => [Array, String] }.freeze

      # The fields of each input, by its component and stream.
      attr_reader :inputs

      attr_reader :function, :binder, :kept

      def initialize(function, context, settings)
        raise SetupError, "its timer #{NOT_KEPT}" if function.timer

        @function = function
        settings = parse(settings || "{}")
        @binder = Binder.new(function, settings.fetch("with", {}), settings.fetch("args", {}))
        @inputs = inputs_in(context)
        check_role
        @kept = kept_fields(settings["keep"])
        streams = streams_in(context["stream->outputfields"] || function.declaration.streams)
        predicate = !kept.empty? && streams.any? { |_, fields| fields.empty? }
        @outputs = Outputs.new(streams.reject { |_, fields| fields.empty? }, predicate:)
      end

      def spout? = inputs.empty?

      # Returns the Addressed that a result stands for, with +front+ before its plain values, or nil.
      def tuple(result, values, front = [])
        tuple = @outputs.tuple(result) or return
        tuple = Addressed.new(DEFAULT_STREAM, tuple, 0) if tuple.is_a?(Array)
        Addressed.new(tuple.stream, front + values.tuple(tuple.items), tuple.task_id)
      end

      private

      def parse(text)
        settings = JSON.parse(text)
        return settings if settings.is_a?(Hash) && settings.all? { |key, value| SETTINGS[key]&.include?(value.class) }

        raise JSON::ParserError
      rescue JSON::ParserError
        raise SetupError, %(the settings are JSON such as {"with": {}, "args": {}, "keep": []}, not #{text})
      end

      def inputs_in(context)
        sources = context["source->stream->grouping"].to_h.flat_map { |name, by| [name].product(by.keys) }
        sources.to_h do |source|
          fields = context.dig("source->stream->fields", *source)
          [source, fields || raise(SetupError, "the host does not name the fields of #{source.join("/")}")]
        end
      end

      def check_role
        role = function.declaration.role
        return if role != (spout? ? "bolt" : "spout")

        raise SetupError, "#{function.name} is a #{role}, but the component has #{spout? ? "no " : ""}inputs"
      end

      def kept_fields(keep)
        raise SetupError, "a spout has no input fields to keep" if keep && spout?

        kept = keep == "*" ? inputs.values.first - function.declaration.streams.values.flatten : Array(keep)
        inputs.each_value do |fields|
          raise SetupError, "it keeps #{kept}, but its input's fields are #{fields}" if (kept - fields).any?
        end
        kept
      end

      def streams_in(declared)
        declared.transform_values do |fields|
          next fields.drop(kept.size) if fields.first(kept.size) == kept

          raise SetupError, "it keeps #{kept}, so its declared fields must start with those, unlike #{fields}"
        end
      end
    end
  end
end
