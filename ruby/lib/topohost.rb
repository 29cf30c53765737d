# frozen_string_literal: true

# Old Rubies must be able to parse this file, to get this far.
if (RUBY_VERSION.split(".").map(&:to_i) <=> [3, 1]).negative?
  require "rbconfig"
  abort "topohost needs Ruby 3.1 or later, but #{RbConfig.ruby} is #{RUBY_VERSION}.\n" \
        'Put a newer ruby first on PATH, or name it as the "interpreter".'
end

require_relative "topohost/declaration"
require_relative "topohost/timer"

# Write topohost bolts and spouts as plain methods.
#
# Parameters name input fields. A method emits what it yields or, if it has no +yield+, what it
# returns. Declaring a method only attaches names to it, so tests can still call it.
#
#   Topohost.bolt :words, emits: %w[word length]
#   def words(line)
#     line.downcase.split.each { |word| yield word, word.length }
#   end
module Topohost
  # The tuple is at fault. It becomes a dead letter at once, and the stream goes on.
  class Reject < StandardError; end

  # Something outside is at fault. The topology waits, then tries the same tuple again.
  class Retry < StandardError; end

  # A tuple for a named stream; see Topohost.to.
  Addressed = Struct.new(:stream, :items, :task_id)

  # Where a spout has got to; see Topohost.position.
  Position = Struct.new(:value)

  # Where a method is running: the name of its spout or bolt, the ID of its task, the task IDs of
  # every component, and the topology's config overlaid with the component's.
  Context = Struct.new(:component, :task_id, :task_ids, :config) do
    # Which of the component's tasks this is, counting from 0.
    def task_index
      task_ids[component].index(task_id)
    end

    # How many tasks the component has.
    def parallelism
      task_ids[component].size
    end
  end

  @context = Context.new("test", 1, { "test" => [1] }, {})

  class << self
    # The running task's Context. Outside a topology it is that of a lone task.
    attr_reader :context

    # Declares a method that is called for each tuple. +name+ is as in the topology: +:parse+, or
    # <tt>"Logs.parse"</tt>. +emits+ is a list of fields, or a hash with a list for each stream.
    # +types+ says what to convert the parameters to.
    def bolt(name, emits: [], types: {})
      Declaration.of(name).declare("bolt", emits, types)
      name
    end

    # Declares a method that brings tuples in. It may block for as long as it likes, and starts
    # afresh whenever its process does, unless it has a parameter named +position+; see
    # Topohost.position. The arguments are as for Topohost.bolt.
    def spout(name, emits: [], types: {})
      Declaration.of(name).declare("spout", emits, types)
      name
    end

    # Declares a method that is called between +bolt+'s tuples: every +seconds+, and once more when
    # the run ends. It emits on the bolt's streams.
    def tick(name, bolt:, seconds: 0)
      Declaration.of(bolt).declare_tick(name, seconds)
      name
    end

    # Declares the method that is called when the timer of one of +bolt+'s keys goes off. It can take
    # the key's fields, +state+, +timer+ and options, and it emits on the bolt's streams.
    def timer(name, bolt:, types: {})
      Declaration.of(name).declare("", [], types) unless types.empty?
      Declaration.of(bolt).timer_name = name.to_s
      name
    end

    # Says where to resume so as to get what follows. A spout yields this between its tuples. Those
    # since the last position take effect together with this one, and after a restart the parameter
    # +position+ takes the last +value+ that took effect.
    def position(value)
      Position.new(value)
    end

    # The type of an Array whose items are converted, as in <tt>Topohost.list(Float, nil)</tt>.
    def list(*item)
      List.new(item)
    end

    # Addresses a tuple to a named stream. Return or yield the result. On a stream that is read with
    # a direct grouping, +task_id+ is the receiver's, from <tt>context.task_ids</tt>.
    def to(stream, *values, task_id: 0)
      Addressed.new(stream.to_s, values, task_id)
    end

    # Runs one method for a host: <tt>ruby -r topohost -e Topohost.serve FILE:METHOD</tt>.
    def serve(arguments = ARGV.shift(ARGV.size))
      require_relative "topohost/server"
      Server.new(arguments).run { |context| @context = context }
    end
  end
end
