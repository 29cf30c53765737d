# frozen_string_literal: true

module Topohost
  module Storm
    # Serves a spout. The method has the main thread and may block in it, while another thread takes
    # Storm's turns. A tuple is kept until it is acked, and emitted again if it fails.
    class Spout
      TUPLES_PER_TURN = 100
      REPLAY_SECONDS = 1.0 # Keeps a tuple that always fails from filling the topology.
      STOP_SECONDS = 1.0

      def initialize(pipes, plan)
        @pipes = pipes
        @plan = plan
        @call = Call.new(plan.function, plan.binder.bind([]))
        @ready = Thread::SizedQueue.new(TUPLES_PER_TURN) # Of [id, message]; an error has no ID.
        @wanted = Thread::Queue.new
        @pending = {}
        @failed = [] # Of [when it is due, id].
      end

      def run
        turns = Thread.new { take_turns }
        turns.abort_on_exception = true
        pull if @wanted.pop
        @pulled = true
        turns.join
      end

      private

      def pull
        count = 0
        @call.each_result { |result| prepare(result, (count += 1).to_s)&.then { @ready << _1 } }
      rescue ClosedQueueError
        nil # The host has hung up.
      rescue Failure => e
        Kernel.warn(Failure.backtrace(e))
        @ready << [:fatal, @pipes.encode(Storm.error(e, "the spout failed"))]
      end

      def prepare(result, id)
        tuple = @plan.tuple(result, @pipes.values)
        [id, @pipes.encode(Storm.emit(tuple, { "id" => id }))] if tuple
      rescue Failure => e
        [nil, @pipes.encode(Storm.error(e, "dropped a tuple"))]
      end

      def take_turns
        while (message = @pipes.receive)
          take_turn(*message.values_at("command", "id")) if message.is_a?(Hash)
        end
        [@wanted, @ready].each(&:close)
        Kernel.sleep(STOP_SECONDS) unless @pulled
        Process.exit!(0) unless @pulled
      end

      def take_turn(command, id)
        case command
        when "next" then @pipes.write(*replays, *fresh)
        when "ack" then @pending.delete(id)
        when "fail" then @failed << [now + REPLAY_SECONDS, id]
        end
        Process.exit!(1) if @broken
        @pipes.post({ "command" => "sync" })
      end

      def replays
        due = @failed.shift(@failed.first(TUPLES_PER_TURN).count { |time, _| time <= now })
        due.filter_map { |_, id| @pending[id] }
      end

      def fresh
        @wanted.push(true).close unless @wanted.closed?
        Array.new(@ready.size) do
          id, message = @ready.pop
          @pending[id] = message if id.is_a?(String)
          @broken = id == :fatal
          message
        end
      end

      def now = Process.clock_gettime(Process::CLOCK_MONOTONIC)
    end
  end
end
