# frozen_string_literal: true

require "monitor"
require_relative "timings"

module Topohost
  module Batch
    # Frames messages. Any thread may send; one may receive.
    class Wire
      SPLIT_BYTES = 2 << 20 # More steps than this go in several frames.

      attr_reader :codec, :max_message, :timings

      # Finished steps, encoded. The main thread appends to it without a lock.
      attr_reader :steps

      def initialize(pipes, codec, max_message)
        @pipes = pipes
        @codec = codec
        @max_message = max_message
        @steps = []
        @timings = Timings.new
        @unsent = 0
        @steps_head = codec.head({ "command" => "steps" }, "steps")
        @lock = Monitor.new
      end

      # Returns the next message undecoded, or nil if the host has hung up.
      def receive_frame
        size = @pipes.input.read(4)&.unpack1("N") or return
        frame = @pipes.input.read(size)
        frame if frame&.bytesize == size
      end

      def receive = receive_frame&.then { |frame| codec.decode(frame) }

      # Sends a message, after the steps that are finished.
      def post(message)
        @lock.synchronize do
          flush
          write(codec.encode(message))
        end
      end

      # Adds to +steps+, and keeps large ones from piling up there.
      def finish(step)
        if (@unsent += step.bytesize) > SPLIT_BYTES
          @unsent = 0
          flush
        end
        steps << step
      end

      # Sends the steps that are finished.
      def flush
        @lock.synchronize { write_steps(steps.slice!(0..)) unless steps.empty? }
      end

      def too_large = "what it emits for this tuple is over the limit of #{max_message >> 20} MiB"

      private

      def write_steps(steps)
        took = timings.take
        frame = codec.wrap(took ? codec.head({ "command" => "steps", "took" => took }, "steps") : @steps_head, steps)
        if frame.bytesize > SPLIT_BYTES && steps.size > 1
          frame.clear
          steps.each_slice((steps.size + 1) / 2) { |half| write_steps(half) }
        elsif frame.bytesize > max_message
          write_steps([codec.encode({ "reject" => too_large })])
        else
          write(frame)
        end
      end

      def write(frame) = @pipes.write([frame.bytesize].pack("N"), frame)
    end
  end
end
