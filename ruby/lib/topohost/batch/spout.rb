# frozen_string_literal: true

module Topohost
  module Batch
    # Serves a spout. The method has the main thread and may block in it, so other threads send what
    # it has yielded, show that it is alive, and listen to the host.
    class Spout
      HEARTBEAT_SECONDS = 0.25
      STOP_SECONDS = 1.0 # How long a stop waits for the method's next yield.

      def initialize(wire, function, opening)
        @wire = wire
        @steps = Steps.new(wire, opening)
        @call = Call.new(function, opening["inputs"].first)
        @credits = Thread::Queue.new
        @doorbell = Thread::Queue.new
      end

      def run
        Thread.new { listen }
        Thread.new { deliver }
        Thread.new { @wire.post({ "command" => "steps", "steps" => [] }) while Kernel.sleep(HEARTBEAT_SECONDS) }
        pull
        @wire.post({ "command" => "done" })
      ensure
        @finished = true
        @wire.flush
      end

      private

      # Takes results for as long as the host has asked for more. Leaving runs the method's +ensure+.
      def pull
        @credit = @credits.pop
        return if @stopping

        @call.each_result do |result|
          take(result)
          break if @stopping
        end
      end

      def take(result) = deliver_step(step(result))

      def deliver_step(step)
        @doorbell << true if @wire.finish(step).size == 1
        @credit = @credits.pop if (@credit -= 1).zero?
      end

      def step(result)
        @steps.single(result)
      rescue Failure => e
        @steps.failure(e)
      end

      def deliver
        @wire.flush while @doorbell.pop
      end

      def listen
        while (message = @wire.receive) && message["command"] == "next"
          @credits << message["count"]
        end
        @stopping = true
        @credits << 1
        Kernel.sleep(STOP_SECONDS)
        return if @finished

        @wire.post({ "command" => "done" })
        Process.exit!(0)
      end
    end
  end
end
