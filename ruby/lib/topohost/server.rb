# frozen_string_literal: true

require "pathname"
require_relative "call"
require_relative "failure"
require_relative "function"
require_relative "outputs"
require_relative "pipes"

module Topohost
  # The life of a subprocess: handshake, load the function, then serve it.
  class Server
    USAGE = "usage: ruby -r topohost -e Topohost.serve FILE:METHOD [SETTINGS] (a host runs this for you)"

    def initialize(arguments)
      Kernel.abort(USAGE) unless arguments.size.between?(1, 2)
      @target, @settings = arguments.map { |argument| argument.dup.force_encoding(Encoding::UTF_8) }
    end

    # Yields the task's Context before it loads the user's code.
    def run
      prepare_process
      pipes = Pipes.take_over
      handshake = pipes.receive or Kernel.abort(USAGE)
      yield context_from(handshake)
      handshake["batch"] ? serve_batches(pipes, handshake["batch"]) : serve_storm(pipes, handshake)
    rescue SetupError => e
      Kernel.abort(e.message)
    rescue Failure => e
      Kernel.abort(Failure.backtrace(e))
    end

    private

    def prepare_process
      # Services often run without a locale, in which Ruby would read every file as ASCII.
      Encoding.default_external = Encoding::UTF_8 if Encoding.default_external == Encoding::US_ASCII
      # The host shows this as the last words of a process that hung.
      Signal.trap("TERM") do
        Kernel.warn(Thread.main.backtrace.reject { |frame| Failure.own_frame?(frame) })
        Signal.trap("TERM", "SYSTEM_DEFAULT")
        Process.kill("TERM", Process.pid)
      end
    end

    def context_from(handshake)
      context = handshake["context"]
      components = context["task->component"].transform_keys(&:to_i)
      tasks = components.keys.sort.group_by(&components)
      Context.new(components[context["taskid"]], context["taskid"], tasks, handshake["conf"])
    end

    def serve_batches(pipes, offer)
      raise SetupError, "with the batch protocol, settings go in the topology, not the command" if @settings

      require_relative "batch"
      Batch.serve(pipes, offer, @target)
    end

    def serve_storm(pipes, handshake)
      require_relative "storm"
      Storm.serve(pipes, handshake, @target, @settings)
    end
  end

  private_constant :Server
end
