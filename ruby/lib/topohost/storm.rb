# frozen_string_literal: true

require_relative "storm/bolt"
require_relative "storm/plan"
require_relative "storm/spout"

module Topohost
  # Storm's plain multilang protocol. Storm knows nothing of functions, so the SDK does here what
  # topohost would: it binds the parameters, converts the fields and checks the emits.
  module Storm
    WARN = 3

    # Answers only when it is ready, because Storm starts the clock for heartbeats then.
    def self.serve(pipes, handshake, target, settings)
      pid_folder = handshake["pidDir"]
      File.write(File.join(pid_folder, Process.pid.to_s), "") if pid_folder
      plan = Plan.new(Function.load_target(target), handshake["context"], settings)
      runner = (plan.spout? ? Spout : Bolt).new(pipes, plan)
      pipes.post({ "pid" => Process.pid })
      runner.run
    end

    # Returns the message for an Addressed.
    def self.emit(tuple, more)
      more = { **more, "task" => tuple.task_id } unless tuple.task_id.zero?
      { "command" => "emit", "stream" => tuple.stream, "tuple" => tuple.items, "need_task_ids" => false, **more }
    end

    def self.error(error, what)
      why = error.is_a?(Reject) ? Failure.reason(error) : Failure.backtrace(error)
      { "command" => "error", "msg" => Failure.printable("#{what}: #{why}") }
    end

    def self.warning(text) = { "command" => "log", "level" => WARN, "msg" => text }
  end

  private_constant :Storm
end
