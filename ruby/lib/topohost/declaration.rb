# frozen_string_literal: true

module Topohost
  DEFAULT_STREAM = "default"

  # The type of an Array whose items are converted; see Topohost.list.
  class List
    attr_reader :item

    def initialize(item)
      @item = item
    end
  end
  private_constant :List

  # What Topohost.bolt, Topohost.spout, Topohost.tick and Topohost.timer have said about a method.
  class Declaration
    # The protocol's name for each type. Classes go by name, so that Pathname need not be loaded.
    TYPES = {
      "Integer" => "int", "Float" => "float", "bool" => "bool", "Time" => "time", "Pathname" => "path", "String" => ""
    }.freeze

    @all = {}

    class << self
      # Every declaration so far, by the name of its method.
      attr_reader :all

      def of(name)
        return all[name.to_s] ||= new if name in Symbol | String

        raise ArgumentError, "name the method, as in Topohost.bolt :parse, not #{name.inspect}"
      end
    end

    attr_reader :role, :streams, :types, :tick_name, :tick_seconds
    attr_accessor :timer_name

    def initialize
      declare("", [], {})
      @tick_seconds = 0.0
    end

    def declare(role, emits, types)
      @role = role
      @streams = streams_of(emits)
      @types = types.to_h { |parameter, type| [parameter.to_s, conversion_to(type)] }
    end

    def declare_tick(name, seconds)
      @tick_name = name.to_s
      @tick_seconds = Float(seconds)
    end

    private

    def streams_of(emits)
      by_stream = emits.is_a?(Hash) ? emits : { DEFAULT_STREAM => emits }
      by_stream.to_h { |stream, fields| [checked(stream), Array(fields).map { |field| checked(field) }] }
               .reject { |_, fields| fields.empty? }
    end

    def checked(name)
      return name.to_s if (name in Symbol | String) && !name.empty?

      raise ArgumentError, "emits takes the names of streams and fields, not #{name.inspect}"
    end

    def conversion_to(type)
      choices = [type].flatten
      name = type_name(choices.compact.first) if choices.compact.size == 1
      return { "type" => name, "optional" => choices.include?(nil) } if name

      raise ArgumentError, "a type is Integer, Float, :bool, Time, Pathname, String or a Topohost.list, " \
                           "alone or as in [Integer, nil], not #{type.inspect}"
    end

    def type_name(type)
      return TYPES[type.to_s] unless type.is_a?(List)

      item = conversion_to(type.item)
      "[#{item["type"]}#{"?" if item["optional"]}]" unless item["type"].start_with?("[")
    end
  end

  private_constant :DEFAULT_STREAM, :Declaration
end
