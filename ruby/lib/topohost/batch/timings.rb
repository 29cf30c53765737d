# frozen_string_literal: true

module Topohost
  module Batch
    # Times a bolt's calls one by one, while that costs next to nothing beside them.
    class Timings
      SLOW_NANOSECONDS = 20_000
      FEW_ROWS = 16 # So few that the batch itself costs more than timing them.
      MEMORY = 0.9

      def initialize
        @took = nil
        @rows = @spent = 0.0
      end

      # Whether the calls of the present batch are timed.
      def on? = !@took.nil?

      # Runs a batch of so many rows. Ticks and timers have none.
      def batch(rows)
        @took = rows.positive? && (rows <= FEW_ROWS || @spent >= SLOW_NANOSECONDS * @rows) ? [] : nil
        began = now
        yield
        @rows = (MEMORY * @rows) + rows
        @spent = (MEMORY * @spent) + now - began
      end

      def call
        return yield unless @took

        began = now
        yield.tap { @took << (now - began) }
      end

      # Returns the nanoseconds of the calls that the host has not heard of, if they are timed.
      def take = @took&.slice!(0..)

      private

      def now = Process.clock_gettime(Process::CLOCK_MONOTONIC, :nanosecond)
    end
  end
end
