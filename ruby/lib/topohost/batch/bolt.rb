# frozen_string_literal: true

module Topohost
  module Batch
    # Serves a bolt: one step for each tuple, in order.
    class Bolt
      # Sending what is finished this often lets the host tell a slow batch from a hung tuple.
      PROGRESS_SECONDS = 0.2

      def initialize(wire, function, opening)
        @wire = wire
        @timings = wire.timings
        @steps = Steps.new(wire, opening)
        @attempts = opening["attempts"]
        @calls = opening["inputs"].map { |binding| Call.new(function, binding) }
        @tick = function.tick && Call.new(function.tick)
      end

      def run
        Thread.new { @wire.flush while Kernel.sleep(PROGRESS_SECONDS) }
        while (@frame = @wire.receive_frame)
          @untouched = nil
          message = @wire.codec.decode(@frame)
          @timings.batch(message["command"] == "batch" ? message["count"] : 0) { serve(message) }
          @wire.flush
        end
      end

      private

      def serve(message)
        if message["command"] in "batch" | "timers"
          process_batch(message)
        elsif @tick
          process(@tick, [], 1)
        end
      end

      def process_batch(message) = process(@calls[message["input"]], message["columns"], message["count"])

      def process(call, columns, count)
        finished = @wire.steps
        timed = @timings.on?
        row = 0
        while row < count
          finished << (timed ? timed_step(call, columns, row) : step(call, columns, row))
          row += 1
        end
      end

      def timed_step(call, columns, row) = @timings.call { step(call, columns, row) }

      def step(call, columns, row)
        outcome = attempt(call, columns, row)
        outcome.is_a?(String) ? outcome : recover(outcome, call, row)
      end

      # Returns the step, or what was raised. Trying again inside +rescue+ would make that the cause.
      def attempt(call, columns, row)
        return @steps.returned(call.call(columns, row)) unless call.yields

        @steps.yielded { |gather| call.call(columns, row, &gather) }
      rescue Failure => e
        e
      end

      # Returns the step for a call that raised, after trying it again as often as is due. Trying
      # here, and not at the host, keeps the order and repeats no other tuple.
      def recover(error, call, row)
        failures = retries = 0
        until error.is_a?(Reject) || @attempts.zero?
          if error.is_a?(Retry)
            wait(error, Failure.wait(retries += 1))
          elsif (failures += 1) >= @attempts
            break
          end
          error = attempt(call, untouched(row), 0)
          return error if error.is_a?(String)
        end
        failed(call, error)
      end

      def failed(_call, error) = @steps.failure(error)

      def wait(error, seconds)
        @wire.post({ "command" => "waiting", "cause" => Failure.reason(error), "seconds" => seconds })
        Kernel.sleep(seconds)
      end

      # Returns columns that hold only the row as it arrived: a failed call may have changed its strings.
      def untouched(row)
        @untouched ||= @wire.codec.decode(@frame).fetch("columns", [])
        Marshal.load(Marshal.dump(@untouched.map { |column| [column[row]] }))
      end
    end
  end
end
