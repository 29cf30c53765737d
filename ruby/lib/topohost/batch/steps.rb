# frozen_string_literal: true

module Topohost
  module Batch
    # Turns what a function gives or raises into a step of the protocol.
    #
    # Each tuple is encoded as soon as it is emitted, so later changes to it change nothing.
    class Steps
      def initialize(wire, opening)
        @wire = wire
        @codec = wire.codec
        @nothing = @codec.encode(nil)
        @emit_head = @codec.head({}, "emit")
        streams = opening["streams"].to_h { |stream| stream.values_at("name", "fields") }
        @outputs = Outputs.new(streams, predicate: opening["predicate"])
        @width = @outputs.width
      end

      # Encodes what a method returned. The commonest results come first, and skip Outputs.
      def returned(result)
        case result
        when nil then @nothing
        when Array then @width > 1 && result.size == @width ? @codec.encode_tuple(result) : single(result)
        when String, Integer, Float then @width == 1 ? @codec.encode_tuple([result]) : single(result)
        when Enumerator then yielded { |gather| result.each(&gather) }
        else single(result)
        end
      end

      # Encodes all that is passed to the proc that the block is given.
      def yielded
        emits = []
        room = @wire.max_message
        yield(proc do |*values|
          whole = @width > 1 && values.size == @width
          emit = whole ? @codec.encode_tuple(values) : emit(Several.of(values)) or next
          raise Reject, @wire.too_large if (room -= emit.bytesize).negative?

          emits << emit
          nil
        end)
        emits.empty? ? @nothing : step_of(emits)
      end

      # Encodes a step that emits at most one tuple.
      def single(result)
        emit = emit(result) or return @nothing
        result.is_a?(Addressed) ? step_of([emit]) : emit
      end

      # Encodes the step of a call that raised.
      def failure(error)
        return @codec.encode({ "reject" => Failure.reason(error) }) if error.is_a?(Reject)

        @codec.encode({ "fail" => Failure.summary(error), "traceback" => Failure.backtrace(error) })
      end

      private

      def step_of(emits) = @codec.wrap(@emit_head, emits)

      def emit(result)
        case (tuple = @outputs.tuple(result))
        when Array then @codec.encode_tuple(tuple)
        when Addressed
          items = @codec.values.tuple(tuple.items)
          @codec.encode({ "stream" => tuple.stream, "task" => tuple.task_id, "tuple" => items })
        end
      end
    end
  end
end
