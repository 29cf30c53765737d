# frozen_string_literal: true

module Topohost
  # The values of one <tt>yield a, b</tt>, which are fields even on a stream that has only one.
  Several = Struct.new(:items) do
    # Returns what the arguments of one +yield+ stand for.
    def self.of(values) = values.size > 1 ? new(values) : values.first
  end

  # Turns what a function returns or yields into tuples on its streams.
  class Outputs
    # +streams+ has the fields of each stream. A predicate passes a tuple by emitting no values.
    def initialize(streams, predicate:)
      @streams = streams
      @predicate = predicate
    end

    # The number of fields on the default stream.
    def width = @streams.fetch(DEFAULT_STREAM, []).size

    # Returns the values of a tuple for the default stream, an Addressed with its values, or nil for none.
    def tuple(result)
      return addressed(result) if result.is_a?(Addressed)
      return result ? [] : nil if @predicate
      return if result.nil? || @streams.empty?

      values(result, DEFAULT_STREAM)
    end

    private

    def addressed(tuple)
      result = tuple.items.size == 1 ? tuple.items.first : Several.new(tuple.items)
      raise TypeError, "a task_id is a whole number, not #{tuple.task_id.inspect}" unless tuple.task_id.is_a?(Integer)

      Addressed.new(tuple.stream, values(result, tuple.stream), tuple.task_id)
    end

    def values(result, stream)
      raise TypeError, 'only a spout that resumes from a parameter "position" can report one' if result.is_a?(Position)

      fields = @streams.fetch(stream) do
        raise ArgumentError, "it emitted on stream #{stream.inspect}, but its streams are #{@streams.keys}"
      end
      values = spread(result, fields)
      return values if values.size == fields.size

      raise ArgumentError,
            "it emitted #{values.size} value(s) for the #{fields.size} field(s) #{fields.join(", ")}"
    end

    def spread(result, fields)
      return result.items if result.is_a?(Several)
      return [result] if fields.size == 1

      case result
      when Array, Struct then result.to_a
      when Hash then by_name(result, fields)
      else [result]
      end
    end

    def by_name(hash, fields)
      named = hash.transform_keys(&:to_s)
      return named.values_at(*fields) if hash.size == fields.size && fields.all? { |name| named.key?(name) }

      raise ArgumentError, "it emitted a hash with the keys #{hash.keys}, but its fields are #{fields}"
    end
  end

  private_constant :Several, :Outputs
end
